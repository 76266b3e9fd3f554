import type { z } from "zod";
import { label, object, size } from "../../config/fields";
import { serverCredential } from "../base";

export const modelRegistrySchema = object({
  /** Where the server and its database go. Without it, the only profile, or else `kubeflow`. @example "research" */
  namespace: label.optional(),
  /** The size of the bundled database's volume. Without it, upstream's. @example "20Gi" */
  databaseSize: size.optional(),
  /** The bundled database's password. It is generated if left out. Always kept secret. @example { rotation: 1 } */
  databasePassword: serverCredential.optional(),
});
export interface ModelRegistrySettings extends z.input<typeof modelRegistrySchema> {}
export type ModelRegistryConfig = z.output<typeof modelRegistrySchema>;
