// An ALB ignores an Ingress's `tls`, and listens on port 80 unless it is told otherwise. No ALB's controller runs here.
import { expect, test } from "vitest";
import { eventually } from "../../rig/lab";
import { labIn } from "../../rig/world";
import { object } from "../../support/objects";
import { succeed } from "../../support/run";
import { only, RELEASE } from "../../support/upstream";

const lab = labIn("api");
const stackWith = (tls) => ({
  ...RELEASE,
  crdDescriptions: false,
  allowUnsafe: ["noLogin"],
  components: only({ istio: true, gateway: true }),
  gateway: { hostname: "ml.example.com", tls, front: { ingress: { className: "public" } } },
});

test("a Secret for an ALB is refused whatever its class is called, and the advice gives it HTTPS alone", async () => {
  await lab.from();
  await lab.apply(
    object("networking.k8s.io/v1", "IngressClass", "public", { spec: { controller: "ingress.k8s.aws/alb" } }),
  );
  const { output } = await lab.tryUp(stackWith({ secretName: "own" }));
  expect(output).toMatch(/gateway.tls: has no effect, because an ALB reads no Secret[^]*`\{ external: true \}`/);
  expect(lab.writes()).toEqual([]);

  const running = lab.tryUp(stackWith({ external: true }));
  const { metadata } = await eventually("the Ingress", () => lab.get("ingress kubeflow-front -n istio-system"));
  const status = { loadBalancer: { ingress: [{ hostname: "alb.example.com" }] } };
  await lab.kubectl([
    ...["patch", "ingress", metadata.name, "-n", metadata.namespace],
    ...["--subresource=status", "--type=merge", "-p", JSON.stringify({ status })],
  ]);
  await succeed(running);
  expect(metadata.annotations["alb.ingress.kubernetes.io/listen-ports"]).toBe('[{"HTTPS":443}]');
});
