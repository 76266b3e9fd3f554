import { z } from "zod";
import { credential, generated } from "../../config/credentials";
import { anyText, dnsName, excludes, label, leaf, object, port, text, url, word } from "../../config/fields";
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

const NOT_POSTGRES = "is PostgreSQL's, and this component is set up only for MySQL. Name a MySQL server.";
const databaseFields = object({
  /** The MySQL server. @example "db.example.com" */
  host: leaf(dnsName.refine((host) => !host.includes(".postgres.database."), NOT_POSTGRES)),
  /** Its port. @default 3306 */
  port: leaf(port.refine((given) => given !== 5432, NOT_POSTGRES)).default("3306"),
  /** An account that may create the component's databases and tables. @example "kubeflow" */
  username: leaf(anyText),
  /** Its password. Always kept secret. @example config.requireSecret("databasePassword") */
  password: credential(),
  /** Connect over TLS, and check the server's certificate. Pipelines then needs `trustedCa`. @default false */
  tls: z.boolean().optional(),
});
export interface DatabaseSettings extends z.input<typeof databaseFields> {}
export const databaseSchema: Named<typeof databaseFields, DatabaseSettings> = databaseFields;

/** The images of MySQL and SeaweedFS, and upstream's scripts, put a credential into commands without quoting it. */
export const serverCredential = generated(leaf(text(/^[^\s'"\\]+$/, "text with no space, quote or backslash")));

/** Istio reads `*` in a policy as a wildcard, and the name also lands in oauth2-proxy's configuration file. */
export const groupName = leaf(text(/^[^*"\\\p{Cc}]+$/u, "a group's name or id, with no *, quote or backslash"));

export const USUAL_SCOPES = ["openid", "profile", "email"];

/** Istio reads a dot in a claim's name as a step into a map. */
const claim = text(/^[\w:/-]+$/, "the name of a claim, with no dot");
export const oidcFields = object({
  /** The provider's issuer URL, exactly as its tokens state it. @example "https://login.example.com" */
  issuer: leaf(url),
  /** The client that is registered with the provider. @example "kubeflow" */
  clientId: leaf(word),
  /** That client's secret. Always kept secret. @example config.requireSecret("clientSecret") */
  clientSecret: credential(),
  /**
   * What the provider is asked for. Without it, `openid`, `profile` and `email`, to which oauth2-proxy adds
   * `offline_access` where it can. @example ["openid", "email", "groups", "offline_access"]
   */
  scopes: z.array(word).optional(),
  /** The claim that names the user. @default "email" @example "preferred_username" */
  userClaim: claim.optional(),
  /** The claim that lists the user's groups. @default "groups" */
  groupsClaim: claim.optional(),
  /** Accept a token that does not say `email_verified: true`, as Entra ID's do not. @default false */
  trustUnverifiedEmail: z.boolean().optional(),
});
export interface OidcSettings extends z.input<typeof oidcFields> {}
export const oidcSchema: Named<typeof oidcFields, OidcSettings> = oidcFields;
