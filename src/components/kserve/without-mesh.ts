import type { BuildResult } from "../../blueprint/spec";
import type { Common } from "../../config/common";
import { KubeflowError } from "../../errors";
import type { Manifest } from "../../manifest";
import { without } from "../base";
import { addressOf, providersOf, refuseOpenFront, type WithoutMesh } from "../gateway/provides";
import { deployPlainly } from "./standard-mode";

type Gateway = NonNullable<WithoutMesh["withoutMesh"]>["gateway"];

/**
 * KServe itself gives each model an Ingress or an HTTPRoute, if there is a front. The web app is left out, because it
 * believes a header that only the login may set.
 */
export function buildWithoutMesh(objects: Manifest[], config: Manifest, gateway: Gateway, common: Common): BuildResult {
  if (gateway) {
    refuseUnusable(gateway);
    refuseOpenFront(gateway, common, "call every model");
  }
  const { httpRoute, ingress } = gateway?.front ?? {};
  const [parent] = httpRoute?.parentRefs ?? [];
  deployPlainly(config, {
    disableIstioVirtualHost: true,
    disableIngressCreation: !gateway,
    ingressClassName: ingress?.className,
    ...(gateway && { ingressDomain: addressOf(gateway).host }),
    ...(parent && { enableGatewayApi: true, kserveIngressGateway: `${parent.namespace}/${parent.name}` }),
  });
  return { objects: without(objects, /^kserve-models-web-app/), ...(gateway?.front && providersOf(gateway.front)) };
}

/** KServe's configuration has no place for these. */
function refuseUnusable({ front, tls }: NonNullable<Gateway>): void {
  const parents = front?.httpRoute?.parentRefs ?? [];
  const problems = [
    (parents.length > 1 || parents.some(({ sectionName, port }) => sectionName ?? port)) &&
      "gateway.front.httpRoute.parentRefs: KServe attaches to one whole Gateway. Name one, with no sectionName or port.",
    front?.ingress?.annotations &&
      "gateway.front.ingress.annotations: KServe copies each InferenceService's own to its Ingress. Put them there.",
    tls &&
      !tls.external &&
      "gateway.tls: KServe's Ingresses name no certificate. Give your controller a default one, and write `{ external: true }`.",
  ].filter((problem) => typeof problem === "string");
  if (problems.length > 0) throw new KubeflowError("KServe cannot publish models with these settings:", ...problems);
}
