import { readFileSync } from "node:fs";
import { afterEach, expect, test } from "vitest";
import { ROOT } from "../../../stacks/local/shell";
import { trainJob, untilPods } from "../../support/jobs";
import { CONTROLLERS, eventually, Lab } from "../../support/lab";
import { buildRelease, FIRST_RELEASE, LAST_RELEASE } from "../../support/last-release";
import { core, deployment } from "../../support/objects";
import { descendantsOf, succeed } from "../../support/run";
import { RELEASE } from "../../support/upstream";

const PROFILE = "kubeflow-user-example-com";
let lab: Lab;

async function snapshot() {
  const custom = await lab.list("profiles,trainjobs,jobsets,clustertrainingruntimes,clusterissuers --all-namespaces");
  return {
    uids: {
      ...(await lab.census()),
      ...Object.fromEntries(custom.map(({ kind, metadata }) => [`${kind}/${metadata.name}`, metadata.uid])),
    },
    secrets: (await lab.list("secrets --all-namespaces")).map(({ metadata, data }) => [metadata.name, data]),
    outputs: await lab.outputs(),
  };
}

async function install(release, programs: string[] = []) {
  // The first release cannot get past a real mesh, so Istio is stood in for.
  lab = await Lab.start([...CONTROLLERS.platform, ...programs]);
  lab.useLibraryAt(await buildRelease(release));
  await lab.up({
    ...RELEASE,
    crdDescriptions: false,
    gateway: { hostname: "ml.example.com", tls: { issuer: { name: "kubeflow-self-signing-issuer" } } },
    images: { pullSecrets: ["login"] },
    components: { modelRegistry: true },
    overlays: { own: { objects: [core("ConfigMap", "settings-2b4f5g6h7k"), deployment("default/mysql")] } },
  });
  await eventually("the profile's namespace", () => lab.get(`namespace ${PROFILE}`));
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  await lab.apply([trainJob("running"), core("PersistentVolumeClaim", `${PROFILE}/notes`, { spec })]);
  await untilPods(lab, "running");
  lab.useLibraryAt(ROOT);
  return snapshot();
}

const isOurs = ({ metadata }) => metadata.annotations?.["pulumi-kubeflow/owner"];

function crdsInState() {
  const types = JSON.parse(readFileSync(lab.stateFile, "utf8")).checkpoint.latest.resources.map(({ type }) => type);
  const count = (prefix) => types.filter((type) => type.startsWith(prefix)).length;
  return { native: count("kubernetes:apiextensions"), hashed: count("pulumi-nodejs:dynamic") };
}

async function expectNothingReplacedSince(before) {
  const after = await snapshot();
  expect(lab.writes(["delete"])).toEqual([]);
  expect(after.uids).toMatchObject(before.uids);
  expect(after.secrets).toEqual(before.secrets);
  expect(after.outputs).toEqual(before.outputs);
  expect(isOurs(await lab.get("crd connectors.dex.coreos.com"))).toBeTruthy();
  expect(crdsInState()).toEqual({ native: 0, hashed: (await lab.list("crds")).filter(isOurs).length });
  await lab.expectNoChanges();
}

afterEach(() => lab?.stop());

test("a stack of the last release moves to this one with no replaced object and the same credentials", async () => {
  // The real Dex has by then registered the CRDs that are now declared.
  const before = await install(LAST_RELEASE, ["dex"]);
  await succeed(lab.pulumi("preview"));
  await lab.up();
  expect(lab.failedWrites()).toEqual([]);
  await expectNothingReplacedSince(before);
});

test("so does one of the first release, even if that run is killed halfway and run again", async () => {
  const before = await install(FIRST_RELEASE);
  await succeed(lab.pulumi("preview"));
  lab.env = { ...lab.env, PULUMI_SKIP_CHECKPOINTS: undefined, PULUMI_PARALLEL: undefined };
  const first = lab.tryUp();
  await eventually("half of the CRDs to have moved", () => crdsInState().hashed >= 35, 400);
  for (const pid of descendantsOf(first.child.pid).slice(1)) process.kill(pid, "SIGKILL");
  expect((await first).status).not.toBe(0);
  expect(crdsInState().native).toBeGreaterThan(0);
  await succeed(lab.pulumi("cancel", "--yes"));
  lab.env.PULUMI_SKIP_CHECKPOINTS = "true";
  await lab.up();
  expect(lab.failedWrites().filter((write) => !/context canceled|did not complete/.test(write))).toEqual([]);
  await expectNothingReplacedSince(before);
  expect((await lab.get("deployment istiod -n istio-system")).spec.template.spec.containers[0].image).toMatch(
    /^docker.io\/istio\//,
  );
});
