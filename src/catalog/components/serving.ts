import type { Loose } from "../../manifest/manifest";
import { filtered } from "../../manifest/placeholder";
import { editEmbeddedJson } from "../../manifest/yaml";
import type { Site } from "../../config/component-schema";
import { guardingExamples } from "../../transform/examples";
import { relocate } from "../../transform/relocate";
import { type Definition, mustFind } from "../definition";
import { entranceOf, meshNamespaceOf, publicAddressOf } from "../entrance";
import { FACTS } from "../facts";

const LOCAL_GATEWAY = "knative-local-gateway";

/** Under `PILOT_SCOPE_GATEWAY_TO_NAMESPACE`, Knative's Gateway too must sit beside its pods. */
function keepsGatewaysBesidePods(site: Site): boolean {
  const { namespace, ingress } = entranceOf(site);
  return namespace === ingress.namespace;
}

function subdomainWarnings(site: Site): string[] {
  const { host } = publicAddressOf(site);
  if (!host || !(site.istio?.existing || site.gateway?.existing) || filtered(host, "subdomains") === "*") return [];
  return [
    `Knative calls a model Ready only once the gateway answers for its name under ${host}. Have the gateway require a login for *.${host}, and then add that to the Gateway's hosts.`,
  ];
}

export const knative: Definition<"knative"> = {
  requires: () => ["gateway"],
  build(_, { upstream, site }) {
    const objects = upstream.objectsOf("knative");
    // Knative's webhooks write their own rules as they start, so rules of ours would conflict on the next update.
    for (const webhook of objects.flatMap(({ webhooks }): Loose[] => webhooks ?? []))
      if (webhook.name in FACTS.lateRules) delete webhook.rules;
    const mesh = meshNamespaceOf(site);
    guardingExamples(objects, () => relocate(objects, "istio-system", mesh));
    if (keepsGatewaysBesidePods(site)) mustFind(objects, "Gateway", LOCAL_GATEWAY).metadata.namespace = mesh;
    if (keepsGatewaysBesidePods(site) || mesh !== "istio-system") {
      const { data } = mustFind(objects, "ConfigMap", "config-istio");
      const { namespace } = mustFind(objects, "Gateway", LOCAL_GATEWAY).metadata;
      data[`local-gateway.${namespace}.${LOCAL_GATEWAY}`] = `${LOCAL_GATEWAY}.${mesh}.svc.cluster.local`;
    }
    return { objects, warnings: subdomainWarnings(site) };
  },
};

export const kserve: Definition<"kserve"> = {
  requires: () => ["certManager", "gateway", "knative"],
  homes: () => ["kubeflow"],
  build(_, { upstream, site }) {
    const objects = upstream.objectsOf("kserve");
    const mesh = meshNamespaceOf(site);
    relocate(objects, "istio-system", mesh);
    if (keepsGatewaysBesidePods(site)) {
      const { data } = mustFind(objects, "ConfigMap", "inferenceservice-config");
      editEmbeddedJson(data, "ingress", (config) => (config.localGateway = `${mesh}/${LOCAL_GATEWAY}`));
    }
    return { objects };
  },
};
