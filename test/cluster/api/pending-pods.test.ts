import { expect, test } from "vitest";
import { labIn } from "../../rig/world";
import { succeed } from "../../support/run";
import { only } from "../../support/upstream";

const lab = labIn("api");
const MANAGER = "kubeflow-trainer-controller-manager";
const image = "registry.example.com/trainer-controller-manager:v2.1.9";
const trainer = {
  crdDescriptions: false,
  components: only({ jobset: true, trainer: { namespace: "training", image } }),
};

test("a taint is named, and once it is lifted the run resumes, though its preview ran with the webhook down", async () => {
  await lab.from();
  await lab.kubectl("taint nodes --all gpu=true:NoSchedule");
  const { status, output } = await lab.tryUp({ ...trainer, timeoutSeconds: 5 });
  expect(status).not.toBe(0);
  expect(output).toMatch(/Deployment\/training\/\S+ was not ready within 5 s/);
  expect(output).toMatch(/Pod training\/\S+-controller-manager-\S+ is Pending/);
  expect(output).toMatch(/untolerated taint.*gpu/);
  expect(output).toMatch(/Recent events:[^]*FailedScheduling[^]*scheduling\.tolerations/);
  expect(output).not.toMatch(/^\s+at .*\.js:\d+/m);

  lab.configure(trainer);
  await succeed(lab.pulumi("preview"));
  await lab.kubectl("taint nodes --all gpu-");
  await lab.up();
  expect(await lab.get("clustertrainingruntime torch-distributed")).toBeTruthy();
  expect((await lab.get(`deployment ${MANAGER} -n training`)).spec.template.spec.containers[0].image).toBe(image);
  expect(lab.failedWrites()).toEqual([]);
});

test("a denial of a workload's pods stops the run without waiting for its timeout", async () => {
  await lab.from();
  const target = { kind: "Deployment", name: MANAGER };
  const patches = [{ target, patch: { spec: { template: { spec: { hostNetwork: true } } } } }];
  const { status, output } = await lab.tryUp({ ...trainer, patches });
  expect(output).toMatch(/cannot become ready[^]*violates PodSecurity "restricted/);
  expect(status).not.toBe(0);
});
