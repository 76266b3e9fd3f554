import type { BuildContext } from "../../blueprint/spec";
import type { Manifest } from "../../manifest";
import { admissionPolicy } from "../base";
import { RAY_POD } from "../kuberay/provides";
import { SPARK_POD } from "../spark-operator/provides";
import { INJECTED, OPEN_JOBS_POLICY, PROFILE_LABELS } from "./provides";

/** Whether this is the hook that gives each profile, declared or not, its policies. */
export const givesPolicies = ({ kind, spec }: Manifest): boolean =>
  kind === "DecoratorController" &&
  spec.attachments?.some(({ resource }: { resource: string }) => resource === "networkpolicies");

/**
 * Ray and Spark run the code of whoever connects, and only a NetworkPolicy keeps other teams from their pods. Without
 * Pipelines' hook, a profile that is not declared may have none, so those pods are refused there.
 */
export function refuseOpenJobs(declared: readonly string[], { enabled, earlier }: BuildContext): Manifest[] {
  if (earlier.some(givesPolicies) || !(enabled.kuberay || enabled.sparkOperator)) return [];
  const others = { key: "kubernetes.io/metadata.name", operator: "NotIn", values: [...declared].sort() };
  const spec = {
    matchConstraints: {
      namespaceSelector: {
        matchLabels: { ...PROFILE_LABELS },
        ...(declared.length > 0 && { matchExpressions: [others] }),
      },
      objectSelector: { matchExpressions: [{ key: INJECTED, operator: "DoesNotExist" }] },
      resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
    },
    validations: [
      {
        expression: `!has(object.metadata.labels) || !object.metadata.labels.exists(key, key in ['${RAY_POD}', '${SPARK_POD}'])`,
        message:
          "Nothing keeps a NetworkPolicy in this profile, so other teams could run code in a Ray or Spark pod. Ask an administrator to declare it under components.profiles.profiles.",
      },
    ],
  };
  return admissionPolicy(OPEN_JOBS_POLICY, spec);
}
