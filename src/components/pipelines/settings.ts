import { z } from "zod";
import { dnsName, excludes, label, leaf, object, port, quantity, secretText } from "../../config/fields";
import { databaseSchema } from "../base";

const objectStore = object({
  /** The S3 endpoint's host. @example "s3.eu-west-1.amazonaws.com" */
  host: leaf(dnsName),
  /** Its port. Without it, 443, or 80 when `secure` is false. @example 9000 */
  port: leaf(port).optional(),
  /** Use HTTPS. @default true */
  secure: z.boolean().default(true),
  /** The bucket's region. @default "us-east-1" */
  region: leaf(label).default("us-east-1"),
  /** A bucket that exists. @example "pipeline-runs" */
  bucket: leaf(dnsName),
  /** The access key's id. Always kept secret. @example key.id */
  accessKey: secretText,
  /** Its secret. Always kept secret. @example key.secret */
  secretKey: secretText,
});
export interface ObjectStoreSettings extends z.input<typeof objectStore> {}

export const pipelinesSchema = object({
  /** The size of the bundled database's volume. Without it, upstream's. @example "50Gi" */
  databaseSize: quantity.optional(),
  /** An external MySQL server, in place of the bundled one. */
  database: databaseSchema.optional(),
  /** An external S3 store, in place of the bundled SeaweedFS. */
  objectStore: objectStore.optional(),
  /** The size of the bundled store's volume. Without it, upstream's. @example "100Gi" */
  objectStoreSize: quantity.optional(),
})
  .superRefine(excludes("database", "databaseSize"))
  .superRefine(excludes("objectStore", "objectStoreSize"));
export interface PipelinesSettings extends z.input<typeof pipelinesSchema> {}
export type PipelinesConfig = z.output<typeof pipelinesSchema>;
