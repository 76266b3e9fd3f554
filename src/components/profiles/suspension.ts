import { type Cluster, core, named } from "../../cluster/cluster";
import { notYet, OK, poll } from "../../cluster/poll";
import { KubeflowError } from "../../errors";
import type { Manifest } from "../../manifest";
import { PROFILE_KEY } from "../pipelines/provides";
import type { Updating } from "./live";
import { EDITOR } from "./provides";

/** A token ends with its account, and so does a cloud identity's annotation. The controller makes the accounts again. */
export async function revokeTokens(cluster: Cluster, namespace: string): Promise<void> {
  for (const name of [EDITOR, "default-viewer"]) await cluster.delete(named(core("ServiceAccount"), name, namespace));
}

/** Pipelines' hook drops a suspended profile's Secret only once the store has revoked the key in it. */
export async function untilKeyIsRevoked(
  { metadata: { name } }: Manifest,
  { cluster, patience, warn }: Updating,
): Promise<void> {
  const query = { fieldSelector: `metadata.name=${PROFILE_KEY}` };
  const verdict = await poll(async () => {
    const secrets = await cluster.listMetadata(core("Secret"), name, query);
    return secrets.length > 0 ? notYet("it still has its storage key") : OK;
  }, patience);
  if (verdict.ok) return;
  if (patience.seconds === 0)
    return warn(
      `Profile/${name} is suspended, but this run waits for nothing, and ${verdict.why}. The key is revoked once Secret/${name}/${PROFILE_KEY} is gone.`,
    );
  throw new KubeflowError(
    `Profile/${name} is suspended, but after ${patience.seconds} s ${verdict.why}.`,
    `Read the log of Deployment/kubeflow/kubeflow-pipelines-profile-controller, which revokes it. If Pipelines is off, delete Secret/${name}/${PROFILE_KEY}.`,
  );
}
