import type { z } from "zod";
import { excludes, label, object, problem, size } from "../../config/fields";
import { databaseSchema, serverCredential } from "../base";

export const modelRegistrySchema = object({
  /** Where the server and its database go. Without it, the only profile, or else `kubeflow`. @example "research" */
  namespace: label.optional(),
  /** The size of the bundled database's volume. Without it, upstream's. @example "20Gi" */
  databaseSize: size.optional(),
  /** The bundled database's password. It is generated if left out. Always kept secret. @example { rotation: 1 } */
  databasePassword: serverCredential.optional(),
  /** An external MySQL server that has a database `model_registry`. The editors of `namespace` can read this account's password. */
  database: databaseSchema.optional(),
})
  .superRefine(excludes("database", "databaseSize", "databasePassword"))
  .superRefine(({ database }, context) => {
    if (typeof database?.password === "string" && database.password.includes("?"))
      problem(context, ["database", "password"], "has a question mark, which the server refuses. Choose another.");
  });
export interface ModelRegistrySettings extends z.input<typeof modelRegistrySchema> {}
export type ModelRegistryConfig = z.output<typeof modelRegistrySchema>;
