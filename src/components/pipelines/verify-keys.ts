import { Agent } from "node:http";
import { ownObjects } from "../../blueprint/blueprint";
import { core, named } from "../../cluster/cluster";
import { never, notYet, OK } from "../../cluster/poll";
import { forwardPort } from "../../cluster/port-forward";
import { messageOf } from "../../errors";
import { annotate, findObject } from "../../manifest";
import { startRelay } from "../../verify/calls";
import { Skipped, type VerifyContext, type VerifyStep } from "../../verify/step";
import { FORMER_NAMES, INHERIT_DATA, profileOf } from "../profiles/provides";
import { SECRET_REF } from "./object-store";
import type { PipelinesConfig } from "./settings";
import { BUCKET, S3_PORT } from "./store-access";
import { crossings, OPERATIONS, type Team } from "./verify-crossings";
import { StoreClient } from "./verify-s3";

async function teamOf(context: VerifyContext, name: string, port: number, agent: Agent): Promise<Team> {
  let data: Record<string, string> = {};
  await context.until({ what: "Pipelines to give the profile its key" }, async () => {
    data = (await context.cluster.get(named(core("Secret"), SECRET_REF.secretName, name)))?.data ?? {};
    return data.accesskey ? OK : notYet(`there is no Secret ${SECRET_REF.secretName}`);
  });
  const key = { accessKeyId: atob(data.accesskey), secretAccessKey: atob(data.secretkey) };
  const team = { name, client: new StoreClient(port, key, agent) };
  await untilStatus(context, team, "a profile's key to open its own folder", 404);
  return team;
}

/** No such object exists, so the store answers 404 to a key that may read the folder, and 403 to any other. */
function untilStatus({ until }: VerifyContext, { name, client }: Team, what: string, wanted: number): Promise<void> {
  return until({ what }, () =>
    client.send("GET", `/${BUCKET}/private-artifacts/${name}/verify`).then(
      // The store learns of a key, and of its end, a moment after the hook has told it. Any other answer is a failure.
      ({ status }) =>
        status === wanted ? OK : ([403, 404].includes(status) ? notYet : never)(`the store answered ${status}`),
      (error: unknown) => notYet(messageOf(error)),
    ),
  );
}

/** Both are dry runs. A conflict with the profile that is still going comes after admission, and so counts as admitted. */
async function expectNameKept({ cluster, user }: VerifyContext, name: string): Promise<void> {
  const profile = profileOf(name, user);
  const taken = await cluster.dryRun(profile);
  if (!/has had this name/.test(taken.body?.message))
    throw new Error("A deleted profile's name, and so its runs and files, could be given to another owner.");
  annotate(profile, { [INHERIT_DATA]: "true" });
  const { status, body } = await cluster.dryRun(profile);
  if (status >= 300 && status !== 409)
    throw new Error(`A deleted profile's data could not be handed over: ${body?.message}`);
}

export const storeKey: VerifyStep = {
  name: "store-key",
  needs: ["pipelines", "profiles"],
  async run(context) {
    const { blueprint, cluster, scratch, user } = context;
    const { objectStore } = blueprint.enabled.pipelines as PipelinesConfig;
    if (objectStore || !findObject(ownObjects(blueprint), "Service", "seaweedfs"))
      throw new Skipped("Only the bundled SeaweedFS gives each profile a key.");
    const store = await cluster.get(named(core("Service"), "seaweedfs", "kubeflow"));
    if (!store) throw new Error("The cluster has no Service kubeflow/seaweedfs.");
    const [leaving, staying] = [await scratch.other("leaver"), await scratch.other()];
    const unrecorded = { metadata: { annotations: { [FORMER_NAMES.prefix + leaving]: null } } };
    scratch.removeLater(() => cluster.merge(named(core("Namespace"), FORMER_NAMES.namespace), unrecorded));
    // A port that is forwarded to the store itself would pass by the mesh, which a run's requests do not.
    const place = { name: scratch.nameFor("store"), namespace: staying, hasSidecar: false };
    await startRelay(context, place, store.spec.clusterIP, S3_PORT);
    const { port, close } = await forwardPort(cluster, staying, place.name, S3_PORT);
    const agent = new Agent({ keepAlive: true });
    try {
      const [leaver, other] = [
        await teamOf(context, leaving, port, agent),
        await teamOf(context, staying, port, agent),
      ];
      const crossed = await crossings(leaver, other);
      if (crossed.length > 0) throw new Error(`A profile's key reached beyond its folders by: ${crossed.join("; ")}.`);
      await scratch.delete(profileOf(leaving, user));
      await untilStatus(context, leaver, "the key of a deleted profile to be refused", 403);
    } finally {
      agent.destroy();
      close();
    }
    await expectNameKept(context, leaving);
    return `A profile's key reached no file of another's by any of ${OPERATIONS} operations, nor the bucket's settings. Once the profile was deleted, its key was refused, and so was its name to another owner.`;
  },
};
