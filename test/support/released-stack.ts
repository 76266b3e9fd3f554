import { readFileSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { ROOT } from "../../stacks/local/shell";
import { trainJob, untilPods } from "./jobs";
import { ALWAYS_LOST } from "./fidelity";
import { CONTROLLERS, eventually, Lab } from "../rig/lab";
import { buildRelease } from "./last-release";
import { core, deployment } from "./objects";
import { fileOf } from "./run";
import { RELEASE } from "./upstream";

const PROFILE = "kubeflow-user-example-com";
/** The Secrets that cert-manager makes for this checkout and for no release. */
const NEW_CERTIFICATES = ["kubeflow-model-access", "katib-metrics-guard"];
/** The cache of version 1 with its pods, and a policy whose place the list of kfam's routes has taken. */
const isDropped = (id) => ALWAYS_LOST.test(id) || /\/(cache-server-.*|profiles-no-registration)$/.test(id);

async function snapshot(lab) {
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

/** Installs the platform with a release of the library, adds a user's data, and leaves the lab on this checkout. */
export async function installWith(release, programs: string[] = []) {
  // The first release cannot get past a real mesh, so Istio is stood in for.
  const lab = await Lab.start([...CONTROLLERS.platform, ...programs]);
  onTestFinished(() => lab.stop());
  lab.useLibraryAt(await buildRelease(release));
  await lab.up({
    ...RELEASE,
    // The first release wrote this lock in format 1, and the stack keeps that file.
    lock: RELEASE.lock && fileOf({ ...JSON.parse(readFileSync(RELEASE.lock, "utf8")), format: 1 }),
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
  return { lab, before: await snapshot(lab) };
}

const isOurs = ({ metadata }) => metadata.annotations?.["pulumi-kubeflow/owner"];

export function crdsInState(lab) {
  const types = JSON.parse(readFileSync(lab.stateFile, "utf8")).checkpoint.latest.resources.map(({ type }) => type);
  const count = (prefix) => types.filter((type) => type.startsWith(prefix)).length;
  return { native: count("kubernetes:apiextensions"), hashed: count("pulumi-nodejs:dynamic") };
}

export async function expectNothingReplacedSince(lab, before) {
  const after = await snapshot(lab);
  expect(lab.writes(["delete"]).filter(({ name }) => !isDropped(`/${name}`))).toEqual([]);
  const kept = Object.entries(before.uids).filter(([id]) => !isDropped(id));
  expect(after.uids).toMatchObject(Object.fromEntries(kept));
  expect(after.secrets.filter(([name]) => !NEW_CERTIFICATES.includes(name))).toEqual(before.secrets);
  expect(after.outputs).toEqual(before.outputs);
  expect(isOurs(await lab.get("crd connectors.dex.coreos.com"))).toBeTruthy();
  expect(crdsInState(lab)).toEqual({ native: 0, hashed: (await lab.list("crds")).filter(isOurs).length });
  await lab.expectNoChanges();
}
