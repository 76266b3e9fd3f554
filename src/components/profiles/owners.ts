import { type Cluster, core, named } from "../../cluster/cluster";
import { notYet, OK, type Patience, poll } from "../../cluster/poll";
import { KubeflowError } from "../../errors";
import { MESH_POLICY, OWNERS_BINDING, OWNERS_POLICY, ROLE_BINDING } from "./contributors";
import type { LiveProfile, Updating } from "./live";
import { NOBODY } from "./provides";
import { revokeTokens } from "./suspension";

/**
 * The controller leaves a Profile alone while its namespace is annotated with another owner, and never updates the
 * annotation by which the dashboard finds the owner. So a declared change of owner is carried to both.
 */
export async function handOver({ profile, namespace }: LiveProfile, { cluster, patience }: Updating): Promise<void> {
  const {
    metadata: { name },
    spec,
  } = profile;
  const [former, owner] = [namespace.metadata.annotations?.owner, spec.owner.name];
  if (former === undefined || former === owner) return;
  const binding = named(ROLE_BINDING, OWNERS_BINDING, name);
  await cluster.merge(binding, { metadata: { annotations: { user: owner } }, subjects: [spec.owner] });
  if (owner === NOBODY) await revokeTokens(cluster, name);
  // This goes last, so that a run which is killed in between does it all again.
  await cluster.merge(named(core("Namespace"), name), { metadata: { annotations: { owner } } });
  if (patience.seconds > 0) await untilMeshAdmits(cluster, name, owner, patience);
}

async function untilMeshAdmits(cluster: Cluster, namespace: string, owner: string, patience: Patience): Promise<void> {
  const verdict = await poll(async () => {
    const policy = await cluster.get(named(MESH_POLICY, OWNERS_POLICY, namespace));
    const isCurrent = !policy || JSON.stringify(policy.spec).includes(JSON.stringify(owner));
    return isCurrent ? OK : notYet("its mesh policy names the former owner");
  }, patience);
  if (verdict.ok) return;
  throw new KubeflowError(
    `Profile/${namespace} has a new owner, but after ${patience.seconds} s ${verdict.why}.`,
    "Read the log of Deployment/kubeflow/profiles-deployment, which updates that policy.",
  );
}

/** The controller makes a profile's namespace first, and binds its accounts and then its owner a moment later. */
export async function untilOwnerIsBound(
  { profile, bindings }: LiveProfile,
  { cluster, patience }: Updating,
): Promise<void> {
  const { name } = profile.metadata;
  if (patience.seconds === 0 || bindings.some(({ metadata }) => metadata.name === OWNERS_BINDING)) return;
  const binding = named(ROLE_BINDING, OWNERS_BINDING, name);
  const verdict = await poll(
    async () => ((await cluster.get(binding)) ? OK : notYet("its owner has no role")),
    patience,
  );
  if (verdict.ok) return;
  throw new KubeflowError(
    `Profile/${name} has its namespace, but after ${patience.seconds} s ${verdict.why}.`,
    "Read the log of Deployment/kubeflow/profiles-deployment, which binds the owner.",
  );
}
