import { ownObjects } from "../../blueprint/blueprint";
import type { Reply } from "../../cluster/connection";
import { never, OK } from "../../cluster/poll";
import type { Manifest } from "../../manifest";
import { messageFrom } from "../../verify/calls";
import { imageToRun } from "../../verify/jobs";
import type { VerifyContext } from "../../verify/step";
import { mustFind, NODE_IMAGE, programOf } from "../base";
import { MANAGER_PORT, NAMESPACE_LABEL } from "./metrics";

const HEALTH = "/grpc.health.v1.Health/Check";
const [GET, REPORT, DELETE] = ["Get", "Report", "Delete"].map(
  (verb) => `/api.v1.beta1.DBManager/${verb}ObservationLog`,
);
const [SERVED, DENIED] = ["0", "7"];

/** Tries each way from another profile to an experiment that has ended, and then deletes it as its owner. */
export async function tryWalls(context: VerifyContext, experiment: Manifest, trialName: string): Promise<void> {
  const { cluster, scratch } = context;
  const [own, other] = [await scratch.own(), await scratch.other()];
  const [fromOwn, fromOther] = await Promise.all([
    callManager(context, own, trialName, [GET, DELETE]),
    callManager(context, other, trialName, [HEALTH, GET, REPORT, DELETE]),
  ]);
  if (fromOwn[0] !== SERVED || fromOther[0] !== SERVED)
    throw new Error(
      `Katib's database manager did not serve a profile's pod (gRPC statuses ${fromOwn[0]} and ${fromOther[0]}).`,
    );
  if (fromOther.slice(1).some((status) => status !== DENIED))
    throw new Error("A pod of another profile was not refused a trial's metrics by Katib's database manager.");
  if (fromOwn[1] !== DENIED) throw new Error("A profile's pod could delete metrics in Katib's database manager.");

  const trial = { apiVersion: experiment.apiVersion, kind: "Trial", metadata: { name: trialName, namespace: own } };
  const spec = (await cluster.get(trial))?.spec;
  const labels = (await cluster.get(experiment))?.metadata.labels;
  const tryTrial = (name: string): Promise<Reply> => {
    const body = { ...trial, metadata: { name, namespace: other, labels }, spec };
    const request = { method: "POST", body, headers: scratch.asEditorOf(other) } as const;
    return cluster.connection.send(`${cluster.collectionPath(body, other)}?dryRun=All`, request);
  };
  const [ofNewName, ofSameName] = [await tryTrial(`${trialName}-2`), await tryTrial(trialName)];
  if (ofNewName.status >= 300) throw new Error(`A trial of a new name was refused with ${ofNewName.status}.`);
  if (labels?.[NAMESPACE_LABEL] !== own || ofNewName.body.metadata.labels[NAMESPACE_LABEL] !== other)
    throw new Error("Katib would mix the trials of two profiles' experiments that have the same name.");
  if (ofSameName.status < 300)
    throw new Error("Another profile could make a trial of the same name, and so share its metrics.");

  await deleteInWebApp(context, experiment, other);
}

async function callManager(
  context: VerifyContext,
  namespace: string,
  trial: string,
  paths: string[],
): Promise<string[]> {
  const { blueprint, cluster, scratch } = context;
  const service = await cluster.get(mustFind(ownObjects(blueprint), "Service", "katib-db-manager"));
  const host: string = service?.spec.clusterIP ?? "";
  const address = `http://${host.includes(":") ? `[${host}]` : host}:${MANAGER_PORT}`;
  const name = scratch.nameFor("katib-caller");
  const place = {
    name,
    namespace,
    hasSidecar: false,
    image: imageToRun(blueprint, NODE_IMAGE),
    runner: ["node", "-e"],
  };
  const script = programOf("katib", "call-manager.cjs");
  const message = await messageFrom(context, place, "to call Katib's database manager", script, [
    address,
    trial,
    ...paths,
  ]);
  const statuses = message.split(" ");
  if (statuses.length !== paths.length) throw new Error(`The pod ${name} ended before it had made every call.`);
  return statuses;
}

async function deleteInWebApp({ session, until }: VerifyContext, { metadata }: Manifest, other: string): Promise<void> {
  const browser = await session();
  const pathIn = (namespace = ""): string =>
    `/katib/delete_experiment/?experimentName=${metadata.name}&namespace=${namespace}`;
  const refusal = await browser.send(pathIn(other), { method: "DELETE" });
  if (refusal.status !== 403) throw new Error(`In another's profile, ${refusal.summary}`);
  await until({ what: "Katib's web app to delete the experiment" }, async () => {
    const page = await browser.send(pathIn(metadata.namespace), { method: "DELETE" });
    if (page.status !== 200) return never(page.summary);
    return page.json?.length === 0 ? OK : never("its answer lists other experiments");
  });
}
