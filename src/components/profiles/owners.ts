import { type Cluster, core, named } from "../../cluster/cluster";
import { notYet, OK, type Patience, poll } from "../../cluster/poll";
import { KubeflowError } from "../../errors";
import { type Manifest, selectorQuery } from "../../manifest";
import { RBAC } from "../../plan/object-index";
import { PROFILE_LABELS } from "./provides";

/**
 * The controller leaves a Profile alone while its namespace is annotated with another owner, and never updates the
 * annotation by which the dashboard finds the owner. So a declared change of owner is carried to both.
 */
export async function handOver(cluster: Cluster, objects: readonly Manifest[], patience: Patience): Promise<void> {
  const declared = objects.filter(({ kind }) => kind === "Profile");
  if (declared.length === 0) return;
  const names = new Set(declared.map(({ metadata }) => metadata.name));
  const labelSelector = selectorQuery({ matchLabels: PROFILE_LABELS });
  const namespaces = await cluster.listMetadata(core("Namespace"), undefined, { labelSelector });
  const owners = new Map(namespaces.map(({ metadata }) => [metadata.name, metadata.annotations?.owner]));
  for (const {
    metadata: { name },
    spec,
  } of await cluster.list(declared[0])) {
    const [former, owner] = [owners.get(name), spec.owner.name];
    if (!names.has(name) || former === undefined || former === owner) continue;
    const binding = named({ apiVersion: `${RBAC}/v1`, kind: "RoleBinding" }, "namespaceAdmin", name);
    await cluster.merge(binding, { metadata: { annotations: { user: owner } }, subjects: [spec.owner] });
    // This goes last, so that a run which is killed in between does both again.
    await cluster.merge(named(core("Namespace"), name), { metadata: { annotations: { owner } } });
    if (patience.seconds > 0) await untilMeshAdmits(cluster, name, owner, patience);
  }
}

async function untilMeshAdmits(cluster: Cluster, namespace: string, owner: string, patience: Patience): Promise<void> {
  const kind = { apiVersion: "security.istio.io/v1beta1", kind: "AuthorizationPolicy" };
  const verdict = await poll(async () => {
    const policy = await cluster.get(named(kind, "ns-owner-access-istio", namespace));
    const isCurrent = !policy || JSON.stringify(policy.spec).includes(`${owner}"`);
    return isCurrent ? OK : notYet("its mesh policy names the former owner");
  }, patience);
  if (verdict.ok) return;
  throw new KubeflowError(
    `Profile/${namespace} has a new owner, but after ${patience.seconds} s ${verdict.why}.`,
    "Read the log of Deployment/kubeflow/profiles-deployment, which updates that policy.",
  );
}
