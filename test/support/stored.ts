// What teams have stored on a platform before it is upgraded, and must find there afterwards.
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { FORWARDED, loggedIn } from "./curl";
import { editorOf, notebookWithToken, oneTrial, pythonIn } from "./frameworks";
import { eventually } from "../rig/lab";

const SCRIPT = readFileSync(`${__dirname}/stored.py`, "utf8");
/** On the last release, a trial with a sidecar never ends. */
const NO_SIDECAR = { labels: { "sidecar.istio.io/inject": "false" } };
/** On the last release, two teams' experiments of one name get each other's trials. */
export const experimentOf = (profile) => `of-${profile}`;
const isNote = (key) => /\/notes\/.*\/note$/.test(key);
const fromKey = (name, key) => ({ name, valueFrom: { secretKeyRef: { name: "mlpipeline-minio-artifact", key } } });

async function inNotebook(lab, profile, command) {
  const printed = await pythonIn(lab, profile, "stored", SCRIPT, command);
  return JSON.parse(printed.trim().split("\n").at(-1));
}

/** Leaves a running notebook, two pipelines, a run with an artifact, a file and a trial's metric. */
export async function storeWork(lab, profile) {
  const editor = editorOf(lab, profile);
  const env = [fromKey("AWS_ACCESS_KEY_ID", "accesskey"), fromKey("AWS_SECRET_ACCESS_KEY", "secretkey")];
  await eventually("the profile's key", () => lab.get(`secret mlpipeline-minio-artifact -n ${profile}`));
  await editor.kubectl("create -f -", [
    notebookWithToken("stored", { env }),
    ...oneTrial(experimentOf(profile), NO_SIDECAR),
  ]);
  await editor.ended("notebook stored", ({ status }) => status?.readyReplicas);
  expect(await inNotebook(lab, profile, "store")).toBe("SUCCEEDED");
  await editor.ended(`experiments.kubeflow.org ${experimentOf(profile)}`, ({ status }) => status?.trialsSucceeded);
}

export async function expectWorkKept(lab, profile, owner, otherProfile) {
  const word = `word of ${profile}`;
  const found = await inNotebook(lab, profile, "find");
  expect(found).toMatchObject({ runs: { first: "SUCCEEDED" }, file: word });
  expect(found.shared).toEqual(expect.arrayContaining([`shared by ${profile}`, `shared by ${otherProfile}`]));
  expect(found.metadata).toContain(word);
  expect(found.metadata).not.toContain(otherProfile);

  const send = await loggedIn(lab, FORWARDED, owner);
  const artifact = found.keys.find(isNote);
  expect(found.metadata).toContain(artifact);
  expect((await send(`/pipeline/artifacts/minio/mlpipeline/${artifact}?namespace=${profile}`)).text).toBe(word);
  const { status } = await editorOf(lab, profile).get(`experiments.kubeflow.org ${experimentOf(profile)}`);
  const trial = `trialName=${status.currentOptimalTrial.bestTrialName}&namespace=${profile}`;
  expect((await send(`/katib/fetch_hp_job_trial_info/?${trial}`)).text).toContain("loss");
}

/** A new run of the stored pipeline takes its first task from the cache, and reads the artifact of the old run. */
export async function expectCacheKept(lab, profile) {
  expect(await inNotebook(lab, profile, "again")).toBe("SUCCEEDED");
  expect((await inNotebook(lab, profile, "find")).keys.filter(isNote)).toHaveLength(1);
}
