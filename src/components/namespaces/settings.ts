import { z } from "zod";
import { label, object } from "../../config/fields";

export const namespacesSchema = object({
  /** The namespaces to create, each with Pod Security `restricted`. @default ["kubeflow", "kubeflow-system"] */
  names: z.array(label).default(["kubeflow", "kubeflow-system"]),
  /** Put those two into the mesh, with upstream's network policies and Kubeflow's user roles. @default false */
  mesh: z.boolean().default(false),
});
export interface NamespacesSettings extends z.input<typeof namespacesSchema> {}
export type NamespacesConfig = z.output<typeof namespacesSchema>;
