import type { BuildContext } from "../../blueprint/spec";
import type { Manifest } from "../../manifest";
import { RAY_POD } from "../kuberay/provides";
import { SPARK_POD } from "../spark-operator/provides";
import { INJECTED, OPEN_JOBS_POLICY, PROFILE_LABELS } from "./provides";

const apiVersion = "admissionregistration.k8s.io/v1";

/** Whether this is the hook that gives each profile, declared or not, its policies. */
export const givesPolicies = ({ kind, spec }: Manifest): boolean =>
  kind === "DecoratorController" &&
  spec.attachments?.some(({ resource }: { resource: string }) => resource === "networkpolicies");

/**
 * Ray and Spark run the code of whoever connects, and only a NetworkPolicy keeps other teams from their pods. Without
 * Pipelines' hook, a profile that is not declared has none, so those pods are refused there.
 */
export function refuseOpenJobs(declared: readonly string[], { enabled, earlier }: BuildContext): Manifest[] {
  if (earlier.some(givesPolicies) || !(enabled.kuberay || enabled.sparkOperator)) return [];
  const others = { key: "kubernetes.io/metadata.name", operator: "NotIn", values: [...declared].sort() };
  const spec = {
    failurePolicy: "Fail",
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
          "This profile has no NetworkPolicy, so other teams could run code in a Ray or Spark pod. Ask an administrator to declare it under components.profiles.profiles.",
      },
    ],
  };
  const binding = { policyName: OPEN_JOBS_POLICY, validationActions: ["Deny"] };
  return [
    { apiVersion, kind: "ValidatingAdmissionPolicy", metadata: { name: OPEN_JOBS_POLICY }, spec },
    { apiVersion, kind: "ValidatingAdmissionPolicyBinding", metadata: { name: OPEN_JOBS_POLICY }, spec: binding },
  ];
}
