// With `tls`, no front serves the platform over plain HTTP unless the user has said so.
import type { BuildContext } from "../../blueprint/spec";
import { refuseUnless } from "../../config/unsafe";
import { KubeflowError } from "../../errors";
import type { Manifest } from "../../manifest";
import { addressOf } from "./address";
import { ALB, type Annotations } from "./controllers";
import { coversHost } from "./others";
import type { GatewayConfig } from "./settings";

type ParentRef = NonNullable<NonNullable<GatewayConfig["front"]>["httpRoute"]>["parentRefs"][number];

/** Each of these controllers would otherwise serve an Ingress on its plain port too, or on no other. */
export function httpsOnly(gateway: GatewayConfig): Annotations {
  const { tls, front } = gateway;
  if (!tls) return {};
  const given = Object.keys(front?.ingress?.annotations ?? {});
  const hasGoogleCertificate = given.some((key) => /gke\.io\/managed-certificates$|\/pre-shared-cert$/.test(key));
  return {
    [`${ALB}/listen-ports`]: JSON.stringify([{ HTTPS: addressOf(gateway).port ?? 443 }]),
    // With `external`, something in front of the controller may end TLS, and send it plain HTTP.
    ...(!tls.external && { "traefik.ingress.kubernetes.io/router.tls": "true" }),
    ...((!tls.external || hasGoogleCertificate) && { "kubernetes.io/ingress.allow-http": "false" }),
  };
}

/** `ingressClass` is the one that the front names, if it could be read. */
export function checkAlb(
  { tls, front }: GatewayConfig,
  ingressClass: Manifest | undefined,
  { common }: BuildContext,
): void {
  const { className, annotations = {} } = front?.ingress ?? {};
  const isAlb = ingressClass ? ingressClass.spec.controller === "ingress.k8s.aws/alb" : className === "alb";
  if (isAlb && tls && !tls.external)
    throw new KubeflowError(
      "gateway.tls: has no effect, because an ALB reads no Secret and takes its certificate from ACM.",
      `Write \`{ external: true }\`. The ALB finds the certificate by \`hostname\`, or by the annotation ${ALB}/certificate-arn.`,
    );
  const ports = annotations[`${ALB}/listen-ports`] ?? "";
  if (tls && /"HTTP"/.test(ports) && /"HTTPS"/.test(ports) && !annotations[`${ALB}/ssl-redirect`])
    refuseUnless(
      common,
      "plainHttp",
      `gateway.front.ingress.annotations: ${ALB}/listen-ports would serve the platform over plain HTTP too.`,
      `Add \`${ALB}/ssl-redirect: "443"\`, or remove the HTTP port.`,
    );
}

/** A reference that names no listener takes all of them. It is narrowed to those with TLS, if the Gateway has both kinds. */
export function secureListenersOf(reference: ParentRef, parent: Manifest | undefined, host: string): ParentRef[] {
  const listeners: Record<string, string>[] = parent?.spec?.listeners ?? [];
  const serving = (wanted: string): typeof listeners =>
    listeners.filter(({ protocol, hostname = "*" }) => protocol === wanted && coversHost(hostname, host));
  const isNamed = reference.sectionName !== undefined || reference.port !== undefined;
  if (isNamed || serving("HTTP").length === 0 || serving("HTTPS").length === 0) return [{ ...reference }];
  return serving("HTTPS").map(({ name }) => ({ ...reference, sectionName: name }));
}
