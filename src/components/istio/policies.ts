import type { Manifest } from "../../manifest";
import { accountOf } from "../../plan/access";

/** A service account as a mesh policy names it. The trust domain is put in with the other cluster-wide settings. */
export function principalOf(namespace: string | undefined, account: string): string {
  return `cluster.local/ns/${namespace}/sa/${account}`;
}

export function principalOfWorkload(workload: Manifest): string {
  return principalOf(workload.metadata.namespace, accountOf(workload));
}

/** The source of a rule, for the pods of these workloads. */
export function fromWorkloads(...workloads: Manifest[]): object[] {
  return [{ source: { principals: workloads.map(principalOfWorkload) } }];
}

/** A mesh policy on a workload's pods. */
export function policyOn(
  { metadata, spec }: Manifest,
  name: string,
  action: "ALLOW" | "DENY",
  rules: object[],
): Manifest {
  return {
    apiVersion: "security.istio.io/v1beta1",
    kind: "AuthorizationPolicy",
    metadata: { name, namespace: metadata.namespace },
    spec: { selector: { matchLabels: { ...spec.selector.matchLabels } }, action, rules },
  };
}
