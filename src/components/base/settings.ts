import { z } from "zod";
import { anyText, dnsName, excludes, label, leaf, object, port, secretText, url, word } from "../../config/fields";
import type { Named } from "../../config/fields";

export const noSettings = object({});
/** A component that has no settings takes `{}`. */
export type NoSettings = Record<string, never>;

export const existingFields = object({
  /** Where it runs. It is used in messages and policies. @example "operators" */
  namespace: label.optional(),
});
export interface ExistingSettings extends z.input<typeof existingFields> {}
export const existingSchema: Named<typeof existingFields, ExistingSettings> = existingFields;

export const placement = object({
  /** The controller's namespace. Without it, the one that upstream uses. @example "training" */
  namespace: label.optional(),
  /** False uses a namespace that already exists, and leaves its labels alone. @default true */
  createNamespace: z.boolean().optional(),
});
export interface PlacementSettings extends z.input<typeof placement> {}

export const notBesideExisting = excludes("existing", "namespace", "createNamespace", "image", "crds");

const databaseFields = object({
  /** The MySQL server. @example "db.example.com" */
  host: leaf(dnsName),
  /** Its port. @default 3306 */
  port: leaf(port).default("3306"),
  /** An account that may create the component's databases and tables. @example "kubeflow" */
  username: leaf(anyText),
  /** Its password. Always kept secret. @example config.requireSecret("databasePassword") */
  password: secretText,
});
export interface DatabaseSettings extends z.input<typeof databaseFields> {}
export const databaseSchema: Named<typeof databaseFields, DatabaseSettings> = databaseFields;

export const oidcFields = object({
  /** The provider's issuer URL, exactly as its tokens state it. @example "https://login.example.com" */
  issuer: leaf(url),
  /** The client that is registered with the provider. @example "kubeflow" */
  clientId: leaf(word),
  /** That client's secret. Always kept secret. @example config.requireSecret("clientSecret") */
  clientSecret: secretText,
  /** What the provider is asked for. @default ["openid", "profile", "email"] */
  scopes: z.array(word).default(["openid", "profile", "email"]),
});
export interface OidcSettings extends z.input<typeof oidcFields> {}
export const oidcSchema: Named<typeof oidcFields, OidcSettings> = oidcFields;
