import { AwsClient } from "aws4fetch";
import { ownObjects } from "../../blueprint/blueprint";
import { core, named } from "../../cluster/cluster";
import { never, notYet, OK } from "../../cluster/poll";
import { forwardPort } from "../../cluster/port-forward";
import { findObject } from "../../manifest";
import { Skipped, type VerifyContext, type VerifyStep } from "../../verify/step";
import { profileOf } from "../profiles/provides";
import { SECRET_REF } from "./object-store";
import type { PipelinesConfig } from "./settings";

const S3_PORT = 8333;
const REQUEST_TIMEOUT_MS = 30_000;

async function clientOf({ cluster, until }: VerifyContext, namespace: string): Promise<AwsClient> {
  let data: Record<string, string> = {};
  await until({ what: "Pipelines to give the profile its key" }, async () => {
    data = (await cluster.get(named(core("Secret"), SECRET_REF.secretName, namespace)))?.data ?? {};
    return data.accesskey ? OK : notYet(`there is no Secret ${SECRET_REF.secretName}`);
  });
  const key = { accessKeyId: atob(data.accesskey), secretAccessKey: atob(data.secretkey) };
  return new AwsClient({ ...key, service: "s3", region: "us-east-1", retries: 0 });
}

export const storeKey: VerifyStep = {
  name: "store-key",
  needs: ["pipelines", "profiles"],
  async run(context) {
    const { blueprint, cluster, scratch, until, user } = context;
    const { objectStore } = blueprint.enabled.pipelines as PipelinesConfig;
    if (objectStore || !findObject(ownObjects(blueprint), "Service", "seaweedfs"))
      throw new Skipped("Only the bundled SeaweedFS gives each profile a key.");
    const [leaver, other] = [await scratch.other("leaver"), await scratch.other()];
    const client = await clientOf(context, leaver);
    const { port, close } = await forwardPort(cluster, "kubeflow", "seaweedfs", S3_PORT);
    // No such object exists, so the store answers 404 to a key that may read the folder, and 403 to any other.
    const statusIn = async (folder: string): Promise<number> => {
      const url = `http://127.0.0.1:${port}/mlpipeline/private-artifacts/${folder}/verify`;
      const response = await client.fetch(url, { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
      await response.body?.cancel();
      return response.status;
    };
    const untilStatus = (what: string, wanted: number): Promise<void> =>
      until({ what }, async () => {
        const status = await statusIn(leaver);
        if (status === wanted) return OK;
        // The store learns of a key, and of its end, a moment after the hook has told it. Any other answer is a failure.
        return ([403, 404].includes(status) ? notYet : never)(`the store answered ${status}`);
      });
    try {
      await untilStatus("a profile's key to open its own folder", 404);
      if ((await statusIn(other)) !== 403) throw new Error("A profile's key was not refused in another's folder.");
      await scratch.delete(profileOf(leaver, user));
      await untilStatus("the key of a deleted profile to be refused", 403);
    } finally {
      close();
    }
    return "A profile's key opened its own folder and not another's, and was refused once the profile was deleted.";
  },
};
