import type { BuildContext } from "../../blueprint/spec";
import { KubeflowError } from "../../errors";
import { type Manifest, podSpecOf, referencesOf, stableName } from "../../manifest";
import { relocate } from "../../transform/relocate";
import {
  before,
  deployments,
  followPassword,
  followPostgresPassword,
  ON_ONE_VOLUME,
  server,
  serverOf,
  setClaimSize,
  STATELESS,
  type MemberSpec,
} from "../base";
import { UPSTREAM_GATEWAY } from "../gateway/provides";
import { PROGRAMS } from "./advisories";
import { bindRealAccounts, restrictAccess } from "./access";
import { DATABASE, useDatabase } from "./database";
import { confineWebApp } from "./routes";
import { type ModelRegistryConfig, modelRegistrySchema, type ModelRegistrySettings } from "./settings";
import { refuseSharedAccount } from "./shared-account";
import { registryAccess } from "./verify";

const SHARED = "kubeflow";

export const modelRegistry: MemberSpec<"ModelRegistry", ModelRegistrySettings, ModelRegistryConfig> = {
  id: "modelRegistry",
  className: "ModelRegistry",
  settings: modelRegistrySchema,
  presets: [],
  source: {
    overlays: [{ path: /^applications\/(model-registry|hub)\// }],
    optionalOverlays: ["overlays/db", "options/istio", "options/ui/overlays/istio"].map(
      (path) => `applications/model-registry/upstream/${path}`,
    ),
  },
  requires: () => ["gateway"],
  sharedNamespaces: () => [SHARED],
  build({ namespace: chosen, database: outside, databaseSize, databasePassword }, context) {
    const all = context.upstream.objectsOf("modelRegistry");
    const objects = outside ? useDatabase(all, outside, context.credentials) : all;
    setClaimSize(objects, /^metadata-/, databaseSize);
    for (const secret of objects.filter(({ kind }) => kind === "Secret" && !outside)) {
      for (const key of Object.keys({ ...secret.data, ...secret.stringData }).filter((each) =>
        each.endsWith("PASSWORD"),
      )) {
        const home = { secret, key, server: serverOf(objects, /^(model-registry-db|metadata-.*)$/) };
        context.credentials.generate("modelRegistry", `${stableName(secret)}.${key}`, home, databasePassword, {
          field: "databasePassword",
        });
        for (const database of databasePassword ? databasesReading(secret, objects) : [])
          if (key.startsWith("POSTGRES")) followPostgresPassword(database);
          else followPassword(database, secret, key);
      }
    }

    // The server's overlays name either no namespace, while their routes assume the shared one, or the example profile's.
    const tenants = objects.filter(({ metadata }) => metadata.namespace !== SHARED);
    const shipped = tenants.find(({ metadata }) => metadata.namespace)?.metadata.namespace ?? SHARED;
    for (const { metadata } of tenants) metadata.namespace ??= shipped;
    const profiles = profileNames(context);
    if (!chosen && profiles.length > 1)
      throw new KubeflowError(
        "components.modelRegistry.namespace: is required with several profiles, to say whose registry it is.",
        "Name one of them. If it is installed, `kubectl get pvc --all-namespaces` shows where its data is.",
      );
    const home = chosen ?? profiles.at(0) ?? SHARED;
    if (outside && home !== SHARED) refuseSharedAccount(outside, home, context);
    relocate(tenants, shipped, home);
    bindRealAccounts(objects);
    const policies = restrictAccess(objects, home !== SHARED);
    // Istio looks for a gateway with a short name in the route's own namespace.
    for (const { spec } of home === SHARED ? [] : tenants.filter(({ kind }) => kind === "VirtualService"))
      spec.gateways = spec.gateways.map((name: string) =>
        name.includes("/") ? name : `${UPSTREAM_GATEWAY.namespace}/${name}`,
      );
    const warnings = [
      `Model Registry's server is in ${SHARED}, since there is no profile to hold it, and its web app lists only servers in profiles. Set its \`namespace\` to a profile's.`,
    ];
    return {
      objects: [...objects, ...policies, ...confineWebApp(objects, chosen ? [home] : [home, shipped])],
      externalData: outside && [`mysql://${outside.host}:${outside.port}/${DATABASE}`],
      warnings: home === SHARED && !chosen ? warnings : [],
      moved:
        home === shipped
          ? undefined
          : { objects: [...tenants, ...policies], from: shipped, to: home, mayStay: !chosen },
    };
  },
  workloads: {
    "model-registry-deployment": { ...STATELESS, needsCa: true },
    "model-registry-ui": STATELESS,
    "model-registry-db": ON_ONE_VOLUME,
  },
  webApp: { path: "/model-registry/" },
  programs: PROGRAMS,
  facts: {
    orderings: before(server("model-registry-db"), deployments("model-registry-deployment"), "is its database"),
  },
  verify: [registryAccess],
};

/** Some releases have MySQL. Others have PostgreSQL, and a second one for the catalog. */
function databasesReading({ metadata }: Manifest, objects: readonly Manifest[]): Manifest[] {
  return serverOf(objects, /-(db|postgres)$/).filter((server) =>
    referencesOf(podSpecOf(server)).some(({ kind, name }) => kind === "Secret" && name === metadata.name),
  );
}

function profileNames({ earlier }: BuildContext): string[] {
  return earlier.filter(({ kind }) => kind === "Profile").map(({ metadata }) => metadata.name);
}
