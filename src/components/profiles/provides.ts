import type { Manifest } from "../../manifest";

/** The account of notebooks and runs. */
export const EDITOR = "default-editor";
/** The service accounts that Kubernetes and the profile controller make in each profile, and that users' pods run as. */
export const PROFILE_ACCOUNTS = ["default", EDITOR];

export function profileOf(name: string, owner: string, quota?: Record<string, string>): Manifest {
  const spec = { owner: { kind: "User", name: owner }, resourceQuotaSpec: quota && { hard: quota } };
  return { apiVersion: "kubeflow.org/v1beta1", kind: "Profile", metadata: { name }, spec };
}

/** The pods of a TrainJob have no sidecar to turn other profiles away, so this admits only their own namespace. */
export function trainingPolicy(name: string, namespace?: string): Manifest {
  const podSelector = {
    matchExpressions: [
      { key: "jobset.sigs.k8s.io/jobset-name", operator: "Exists" },
      { key: "sidecar.istio.io/inject", operator: "In", values: ["false"] },
    ],
  };
  const spec = { podSelector, policyTypes: ["Ingress"], ingress: [{ from: [{ podSelector: {} }] }] };
  return { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy", metadata: { name, namespace }, spec };
}
