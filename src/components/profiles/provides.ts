import type { Manifest } from "../../manifest";

/** The account of notebooks and runs. */
export const EDITOR = "default-editor";
/** The service accounts that Kubernetes and the profile controller make in each profile, and that users' pods run as. */
export const PROFILE_ACCOUNTS = ["default", EDITOR];

export function profileOf(name: string, owner: string, quota?: Record<string, string>): Manifest {
  const spec = { owner: { kind: "User", name: owner }, resourceQuotaSpec: quota && { hard: quota } };
  return { apiVersion: "kubeflow.org/v1beta1", kind: "Profile", metadata: { name }, spec };
}
