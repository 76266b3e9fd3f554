import type { z } from "zod";
import { anyText, distinctList, email, label, leaf, type Named, object } from "../../config/fields";
import { oidcFields, type OidcSettings } from "../base";

/** bcrypt ignores everything after 72 bytes, and Dex refuses such a password. */
const password = anyText.refine(
  (given) => given !== "" && Buffer.byteLength(given) <= 72,
  "must be 1 to 72 bytes long.",
);
const user = object({
  /** The user's identity. @example "ada@example.com" */
  email,
  /** It is generated once if left out. Always kept secret. @example config.requireSecret("password") */
  password: leaf(password).optional(),
});
export interface UserSettings extends z.input<typeof user> {}

const connectorOwn = object({
  /** A short name that never changes, because users' identities in Dex depend on it. @example "corp" */
  id: label,
  /** The text on the login button. Without it, `id`. @example "Company login" */
  name: anyText.optional(),
});
export interface ConnectorSettings extends OidcSettings, z.input<typeof connectorOwn> {}

const connectorFields = object({ ...connectorOwn.shape, ...oidcFields.shape });
const connector: Named<typeof connectorFields, ConnectorSettings> = connectorFields;
export const dexSchema = object({
  /** Users who log in with a password. Without it, `user@example.com`, or none when there are connectors. */
  users: distinctList(user, (each) => each.email.toLowerCase()).optional(),
  /** OpenID Connect providers that Dex offers. They need `gateway.hostname`. */
  connectors: distinctList(connector, (each) => each.id).default([]),
}).refine(({ users, connectors }) => users?.length !== 0 || connectors.length > 0, {
  path: ["users"],
  error: "is empty and there are no connectors, so nobody could log in.",
});
export interface DexSettings extends z.input<typeof dexSchema> {}
export type DexConfig = z.output<typeof dexSchema>;
