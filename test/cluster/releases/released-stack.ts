import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { ROOT } from "../../../stacks/local/shell";
import { eventually } from "../../rig/lab";
import { labIn } from "../../rig/world";
import { ALWAYS_LOST } from "../../support/fidelity";
import { trainJob } from "../../support/jobs";
import { buildRelease } from "../../support/last-release";
import { claim, core, deployment } from "../../support/objects";
import { fileOf } from "../../support/run";
import { RELEASE } from "../../support/upstream";

export const lab = labIn("releases");
export const PROFILE = "kubeflow-user-example-com";

/** The Secrets that cert-manager makes for this checkout and for no release. */
const NEW_CERTIFICATES = ["kubeflow-model-access", "katib-metrics-guard", "kubeflow-workflow-guard"];
/** The cache of version 1 with its pods, and a policy whose place the list of kfam's routes has taken. */
const isDropped = (id) => ALWAYS_LOST.test(id) || /\/(cache-server-.*|profiles-no-registration)$/.test(id);

/** The platform, with a few of the settings that decide the names of resources. */
export const variedStack = () => ({
  ...RELEASE,
  // The first release wrote this lock in format 1, and the stack keeps that file.
  lock: RELEASE.lock && fileOf({ ...JSON.parse(readFileSync(RELEASE.lock, "utf8")), format: 1 }),
  crdDescriptions: false,
  gateway: { hostname: "ml.example.com", tls: { issuer: { name: "kubeflow-self-signing-issuer" } } },
  images: { pullSecrets: ["login"] },
  components: { modelRegistry: true },
  overlays: { own: { objects: [core("ConfigMap", "settings-2b4f5g6h7k"), deployment("default/mysql")] } },
});

export async function addUsersClaim() {
  await eventually("the profile's namespace", () => lab.get(`namespace ${PROFILE}`));
  await lab.apply(claim(`${PROFILE}/notes`));
}

/** Installs the platform with a release of the library, adds a user's data, and leaves the lab on this checkout. */
export async function installWith(release, stack) {
  await lab.from();
  lab.useLibraryAt(await buildRelease(release));
  await lab.up(stack);
  await addUsersClaim();
  await lab.apply(trainJob("running"));
  lab.useLibraryAt(ROOT);
}

/** The data of every Secret, by its namespace and name. */
export async function secrets() {
  const all = await lab.list("secrets --all-namespaces");
  return Object.fromEntries(all.map(({ metadata, data }) => [`${metadata.namespace}/${metadata.name}`, data]));
}

export async function expectSameSecrets(before) {
  const older = Object.entries(await secrets()).filter(([id]) => !NEW_CERTIFICATES.includes(id.split("/")[1]));
  expect(Object.fromEntries(older)).toEqual(before);
}

export async function snapshot() {
  const custom = await lab.list("profiles,trainjobs,clustertrainingruntimes,clusterissuers --all-namespaces");
  return {
    uids: {
      ...(await lab.census()),
      ...Object.fromEntries(custom.map(({ kind, metadata }) => [`${kind}/${metadata.name}`, metadata.uid])),
    },
    secrets: await secrets(),
    outputs: await lab.outputs(),
  };
}

const isOurs = ({ metadata }) => metadata.annotations?.["pulumi-kubeflow/owner"];

export function crdsInState() {
  const types = JSON.parse(readFileSync(lab.stateFile, "utf8")).checkpoint.latest.resources.map(({ type }) => type);
  const count = (prefix) => types.filter((type) => type.startsWith(prefix)).length;
  return { native: count("kubernetes:apiextensions"), hashed: count("pulumi-nodejs:dynamic") };
}

export async function expectNothingReplacedSince(before) {
  const after = await snapshot();
  expect(lab.writes(["delete"]).filter(({ name }) => !isDropped(`/${name}`))).toEqual([]);
  const kept = Object.entries(before.uids).filter(([id]) => !isDropped(id));
  expect(after.uids).toMatchObject(Object.fromEntries(kept));
  await expectSameSecrets(before.secrets);
  expect(after.outputs).toEqual(before.outputs);
  expect(isOurs(await lab.get("crd connectors.dex.coreos.com"))).toBeTruthy();
  expect(crdsInState()).toEqual({ native: 0, hashed: (await lab.list("crds")).filter(isOurs).length });
  await lab.expectNoChanges();
}
