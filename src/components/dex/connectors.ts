import type { Credentials } from "../../credentials/credentials";
import { check } from "../../config/check";
import { existingSecret, isExisting, type Supplied } from "../../config/credentials";
import { KubeflowError } from "../../errors";
import { fingerprint, formatPath, isPlainObject, type Manifest, needsFilling, type Path } from "../../manifest";
import { USUAL_SCOPES } from "../base";
import type { Connector } from "./settings";

/** Connectors that check a password in Dex's own form. Every other one sends the browser away and back. */
const PASSWORD_TYPES = ["ldap", "keystone", "atlassian-crowd"];

export function redirects(connector: Connector): boolean {
  return !("type" in connector && PASSWORD_TYPES.includes(connector.type));
}

export interface ConnectorContext {
  readonly issuer: string;
  /** Dex's variables come from this Secret. */
  readonly secret: Manifest;
  readonly credentials: Credentials;
  readonly needsGroups: boolean;
}

/** A connector as Dex's configuration has it. Dex expands variables in its settings, which keeps secrets out of the ConfigMap. */
export function connectorEntry(connector: Connector, at: number, context: ConnectorContext): object {
  const { issuer, secret, credentials, needsGroups } = context;
  const { id, name = id } = connector;
  const settingAt = (path: Path): string => formatPath(["components", "dex", "connectors", at, ...path]);
  const variable = (key: string, value: Supplied, path: Path): string => {
    credentials.supply({ secret, key }, value, settingAt(path));
    return `$${key}`;
  };
  const callback = redirects(connector) && { redirectURI: `${issuer}/callback` };
  if ("type" in connector) {
    const copy = (value: unknown, path: Path): unknown => {
      const isInList = typeof path.at(-1) === "number";
      const key = `CONNECTOR_${fingerprint([id, ...path]).toUpperCase()}`;
      if (isExisting(value) && isInList)
        throw new KubeflowError(
          `${settingAt(path)}: Dex reads no Secret for an item of a list. Give the value itself.`,
        );
      if (isExisting(value)) return variable(key, check(existingSecret, value, settingAt(path)).settings, path);
      if (Array.isArray(value)) return value.map((item, index) => copy(item, [...path, index]));
      if (isPlainObject(value))
        return Object.fromEntries(Object.entries(value).map(([field, item]) => [field, copy(item, [...path, field])]));
      // A dollar sign would be expanded, and a placeholder may stand for a secret. Dex leaves the items of a list alone.
      const needsVariable = typeof value === "string" && !isInList && (value.includes("$") || needsFilling(value));
      return needsVariable ? variable(key, value, path) : value;
    };
    return {
      type: connector.type,
      id,
      name,
      config: Object.assign({ ...callback }, copy(connector.config, ["config"])),
    };
  }
  const { userClaim, groupsClaim, trustUnverifiedEmail } = connector;
  const config = {
    issuer: connector.issuer,
    clientID: connector.clientId,
    clientSecret: variable(`CONNECTOR_${id.replaceAll("-", "_").toUpperCase()}_SECRET`, connector.clientSecret, [
      "clientSecret",
    ]),
    ...callback,
    scopes: connector.scopes ?? USUAL_SCOPES,
    ...(trustUnverifiedEmail && { insecureSkipEmailVerified: true }),
    ...((needsGroups || groupsClaim) && { insecureEnableGroups: true }),
    // Without the override, Dex uses a mapping only when the usual claim is missing.
    ...((userClaim ?? groupsClaim) && {
      overrideClaimMapping: true,
      claimMapping: { email: userClaim, groups: groupsClaim },
    }),
  };
  return { type: "oidc", id, name, config };
}
