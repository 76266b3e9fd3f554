import type { z } from "zod";
import { excludes, object, size } from "../../config/fields";
import { databaseSchema, serverCredential } from "../base";

export const katibSchema = object({
  /** The size of the bundled database's volume. Without it, upstream's. @example "20Gi" */
  databaseSize: size.optional(),
  /** The bundled database's password. It is generated if left out. Always kept secret. @example { rotation: 1 } */
  databasePassword: serverCredential.optional(),
  /** An external MySQL server, in place of the bundled one. */
  database: databaseSchema.optional(),
}).superRefine(excludes("database", "databaseSize", "databasePassword"));
export interface KatibSettings extends z.input<typeof katibSchema> {}
export type KatibConfig = z.output<typeof katibSchema>;
