import { CRD } from "../../cluster/cluster";
import { findObject, type Manifest } from "../../manifest";

/** The kinds in which Dex keeps its state, each with the plural that Dex's client uses. */
const PLURALS = {
  AuthCode: "authcodes",
  AuthRequest: "authrequests",
  Connector: "connectors",
  DeviceRequest: "devicerequests",
  DeviceToken: "devicetokens",
  OAuth2Client: "oauth2clients",
  OfflineSessions: "offlinesessionses",
  Password: "passwords",
  RefreshToken: "refreshtokens",
  SigningKey: "signingkeies",
};

/** The CRDs that `shipped` lacks. Dex would register them itself, list them before they are served, and exit. */
export function missingCrds(shipped: readonly Manifest[]): Manifest[] {
  const all = Object.entries(PLURALS).map(([kind, plural]): Manifest => {
    const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
    const spec = {
      group: "dex.coreos.com",
      names: { kind, plural, singular: kind.toLowerCase() },
      scope: "Namespaced",
      versions: [{ name: "v1", served: true, storage: true, schema }],
    };
    return { ...CRD, metadata: { name: `${plural}.${spec.group}` }, spec };
  });
  return all.filter(({ kind, metadata }) => !findObject(shipped, kind, metadata.name));
}
