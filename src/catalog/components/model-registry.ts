import { stableName } from "../../manifest/identity";
import type { Loose, Manifest } from "../../manifest/manifest";
import { editEmbeddedJson } from "../../manifest/yaml";
import { UPSTREAM_GATEWAY } from "../../transform/entrance";
import { relocate } from "../../transform/relocate";
import { type Context, type Definition, setClaimSize } from "../definition";

const SHARED = "kubeflow";
const LINK = { type: "item", link: "/model-registry/", text: "Model Registry", icon: "assignment" };

export const modelRegistry: Definition<"modelRegistry"> = {
  requires: () => ["gateway"],
  homes: () => [SHARED],
  build({ namespace: chosen, databaseSize }, context) {
    const objects = context.upstream.objectsOf("modelRegistry");
    setClaimSize(objects, /^metadata-/, databaseSize);
    for (const secret of objects.filter(({ kind }) => kind === "Secret")) {
      for (const key of Object.keys({ ...secret.data, ...secret.stringData }).filter((each) =>
        each.endsWith("PASSWORD"),
      ))
        context.credentials.generate("modelRegistry", `${stableName(secret)}.${key}`, { secret, key });
    }

    // The server's overlays name either no namespace, while their routes assume the shared one, or the example profile's.
    const tenants = objects.filter(({ metadata }) => metadata.namespace !== SHARED);
    const shipped = tenants.find(({ metadata }) => metadata.namespace)?.metadata.namespace ?? SHARED;
    for (const { metadata } of tenants) metadata.namespace ??= shipped;
    const profiles = profileNames(context);
    const home = chosen ?? (profiles.includes(shipped) ? shipped : (profiles.at(0) ?? SHARED));
    relocate(tenants, shipped, home);
    // Istio looks for a gateway with a short name in the route's own namespace.
    for (const { spec } of home === SHARED ? [] : tenants.filter(({ kind }) => kind === "VirtualService"))
      spec.gateways = spec.gateways.map((name: string) =>
        name.includes("/") ? name : `${UPSTREAM_GATEWAY.namespace}/${name}`,
      );
    const warnings = [
      `Model Registry's server is in ${SHARED}, since there is no profile to hold it, and its web app lists only servers in profiles. Set its \`namespace\` to a profile's.`,
    ];
    return {
      objects,
      warnings: home === SHARED && !chosen ? warnings : [],
      moved: home === shipped ? undefined : { objects: tenants, from: shipped, to: home, mayStay: !chosen },
    };
  },
};

function profileNames({ earlier }: Context): string[] {
  return earlier.filter(({ kind }) => kind === "Profile").map(({ metadata }) => metadata.name);
}

/** Puts the web app into the dashboard's menu, unless the release already has. */
export function linkModelRegistry(dashboard: readonly Manifest[]): void {
  for (const { data } of dashboard.filter(({ kind, data }) => kind === "ConfigMap" && data?.links)) {
    if (!data.links.includes(`"${LINK.link}"`))
      editEmbeddedJson(data, "links", ({ menuLinks }: Loose) => menuLinks.push(LINK));
  }
}
