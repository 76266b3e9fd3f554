import { z } from "zod";
import { generated } from "../../config/credentials";
import { anyText, choose, data, distinctList, email, label, leaf, type Named, object, word } from "../../config/fields";
import { secret } from "../../config/secrecy";
import { isPlainObject } from "../../manifest";
import { groupName, oidcFields, type OidcSettings } from "../base";

/** bcrypt ignores everything after 72 bytes, and Dex refuses such a password. */
const password = anyText.refine(
  (given) => given !== "" && Buffer.byteLength(given) <= 72,
  "must be 1 to 72 bytes long.",
);
const user = object({
  /** The user's identity. @example "ada@example.com" */
  email,
  /** It is generated if left out. An existing Secret must hold its bcrypt hash. Always kept secret. @example { rotation: 1 } */
  password: generated(leaf(password)).optional(),
  /** The groups that the user's tokens name. @example ["ml-users"] */
  groups: z.array(groupName).optional(),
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
const oidcConnector: Named<typeof connectorFields, ConnectorSettings> = connectorFields;

/** Dex reads the keys of a connector's `config` in any case, and each type of connector has its own. */
const CONNECTOR_SECRETS = /(pw|password|secret|token|(access|secret|private)key)$/i;
const typedOwn = object({
  /** Dex's name for the kind of connector. @example "ldap" */
  type: word,
  /** Its settings, as Dex documents them. Any text in it may be an `existingSecret`. @example { host: "ldap:636" } */
  config: secret(data, { keys: CONNECTOR_SECRETS }),
});
export interface TypedConnectorSettings extends z.input<typeof connectorOwn>, z.input<typeof typedOwn> {}
const typedFields = object({ ...connectorOwn.shape, ...typedOwn.shape });
const typedConnector: Named<typeof typedFields, TypedConnectorSettings> = typedFields;

export type Connector = z.output<typeof connectorFields | typeof typedFields>;
const connector: z.ZodType<Connector, ConnectorSettings | TypedConnectorSettings> = choose((value) =>
  isPlainObject(value) && ("type" in value || "config" in value) ? typedConnector : oidcConnector,
);
export const dexSchema = object({
  /** Users who log in with a password. Without it, `user@example.com`, or none when there are connectors. */
  users: distinctList(user, (each) => each.email.toLowerCase()).optional(),
  /** OpenID Connect providers, or connectors of any `type`. Those that redirect need `gateway.hostname`. */
  connectors: distinctList(connector, (each) => each.id).default([]),
  /** The secret that oauth2-proxy presents to Dex. It is generated if left out. Always kept secret. @example { rotation: 1 } */
  clientSecret: generated().optional(),
}).refine(({ users, connectors }) => users?.length !== 0 || connectors.length > 0, {
  path: ["users"],
  error: "is empty and there are no connectors, so nobody could log in.",
});
export interface DexSettings extends z.input<typeof dexSchema> {}
export type DexConfig = z.output<typeof dexSchema>;
