import { z } from "zod";
import { address, parseAddress } from "../../config/address";
import {
  annotations,
  choose,
  dnsName,
  exactlyOne,
  label,
  labelKey,
  labelValue,
  leaf,
  object,
  port,
  problem,
  text,
} from "../../config/fields";
import { credentialAt, isExisting } from "../../config/credentials";
import { isDomain, isPlaceholder } from "../../manifest";
import { noSettings } from "../base";

const ingress = object({
  /** The pods' namespace. Without it, Istio's. @example "istio-ingress" */
  namespace: label.optional(),
  /** The pods' Service. @default "istio-ingressgateway" */
  service: label.optional(),
  /** The pods' service account. @default "istio-ingressgateway-service-account" */
  serviceAccount: dnsName.optional(),
  /** The pods' labels. @default { istio: "ingressgateway" } */
  selector: z
    .record(labelKey, labelValue)
    .refine((map) => Object.keys(map).length > 0, "must have a label.")
    .optional(),
});
export interface IngressSettings extends z.input<typeof ingress> {}

const issuer = object({
  /** The issuer's name. @example "letsencrypt" */
  name: leaf(dnsName),
  /** An `Issuer` must be in the gateway pods' namespace. @default "ClusterIssuer" */
  kind: z.enum(["ClusterIssuer", "Issuer"]).default("ClusterIssuer"),
  /**
   * Whether the certificate also names `*.<hostname>`. Without it, only where KServe runs without Knative, and not if the
   * issuer is seen to have HTTP-01 solvers alone. @example false
   */
  wildcard: z.boolean().optional(),
});
export interface IssuerSettings extends z.input<typeof issuer> {}

const tls = object({
  /** A TLS Secret that you provide in the gateway pods' namespace. @example "wildcard" */
  secretName: leaf(dnsName).optional(),
  /** The cert-manager issuer that signs a certificate for `hostname`. */
  issuer: issuer.optional(),
  /** A PEM certificate chain, from which a Secret is made in the gateway pods' namespace. @example signed.certPem */
  certificate: leaf(text(/^\s*-----BEGIN CERTIFICATE-----/, "a PEM certificate")).optional(),
  /** The PEM key of `certificate`. Always kept secret. @example key.privateKeyPem */
  privateKey: credentialAt("tls.key", leaf(text(/^\s*-----BEGIN /, "a PEM key"))).optional(),
  /** True when something in front of the gateway ends TLS. @default false */
  external: z.boolean().optional(),
}).superRefine(({ privateKey, ...rest }, context) => {
  // Istio reads the certificate from the Secret that holds the key, so an existing key stands for both.
  if (isExisting(privateKey))
    return exactlyOne(
      "secretName",
      "issuer",
      "certificate",
      "external",
      "privateKey",
    )({ ...rest, privateKey }, context);
  exactlyOne("secretName", "issuer", "certificate", "external")(rest, context);
  if (!rest.certificate !== !privateKey) problem(context, [], "give `certificate` and `privateKey` together.");
});
/** Give exactly one of `secretName`, `issuer`, `certificate` and `external`. */
export interface TlsSettings extends z.input<typeof tls> {}

const parentRef = object({
  /** The name of a Gateway API Gateway. @example "public" */
  name: dnsName,
  /** Its namespace. @example "gateways" */
  namespace: label,
  /** One of its listeners. Without it, every one that fits, and with `tls` only those of HTTPS if it has any. @example "https" */
  sectionName: dnsName.optional(),
  /** Only its listeners on this port. @example 443 */
  port: port.optional(),
});
export interface ParentRefSettings extends z.input<typeof parentRef> {}

const httpRoute = object({
  /** The Gateways to attach to. Their listeners must allow routes from the route's namespace. */
  parentRefs: z.array(parentRef).min(1, "must name a Gateway.").max(32),
});
export interface HttpRouteSettings extends z.input<typeof httpRoute> {}

const frontIngress = object({
  /** The IngressClass. Without it, the cluster's default. @example "traefik" */
  className: dnsName.optional(),
  /** Annotations on the Ingress. @example { "alb.ingress.kubernetes.io/target-type": "ip" } */
  annotations: annotations.optional(),
});
export interface FrontIngressSettings extends z.input<typeof frontIngress> {}

const front = object({
  /** An HTTPRoute, for a cluster that has Gateway API. */
  httpRoute: httpRoute.optional(),
  /** An Ingress. */
  ingress: frontIngress.optional(),
}).superRefine(exactlyOne("httpRoute", "ingress"));
/** Give exactly one of `httpRoute` and `ingress`. */
export interface FrontSettings extends z.input<typeof front> {}

export const gatewaySchema = object({
  /** The name of the Gateway object. @default "kubeflow-gateway" */
  name: dnsName.optional(),
  /** The namespace of the Gateway object. @default "kubeflow" */
  namespace: label.optional(),
  /** True attaches routes to an Istio Gateway of that name which others manage. For Gateway API's, use `front`. @default false */
  existing: choose((value) => (typeof value === "object" ? noSettings : z.boolean())).optional(),
  /** Proxy pods that others run. With an existing Istio they are assumed, under Istio's default names. */
  ingress: ingress.optional(),
  /**
   * The address that people type: a DNS name or an IP address, with or without a port. The gateway and its routes are
   * restricted to its host. An Output must hold the host alone. @example "ml.example.com:31443"
   */
  hostname: leaf(address).optional(),
  /** The port that people type, if `hostname` has none. Without it, 443 with `tls` and else 80. @example 31443 */
  port: port.optional(),
  /** The type of the gateway's Service. @default "ClusterIP" */
  serviceType: z.enum(["ClusterIP", "NodePort", "LoadBalancer"]).optional(),
  /** Annotations on the gateway's Service. @example { "networking.gke.io/load-balancer-type": "Internal" } */
  annotations: annotations.optional(),
  /** Serve HTTPS. It is required with an address, unless `hostname` starts with `http://`. Cookies, redirects and the OIDC issuer follow. */
  tls: tls.optional(),
  /** Publish `hostname` through the Gateway or the Ingress controller that the cluster has. TLS then ends there. */
  front: front.optional(),
})
  .superRefine(checkAddress)
  .superRefine(checkFront);
export interface GatewaySettings extends z.input<typeof gatewaySchema> {}
export type GatewayConfig = z.output<typeof gatewaySchema>;

function checkAddress(
  { hostname, port, tls }: { hostname?: string; port?: number; tls?: { issuer?: { wildcard?: boolean } } },
  context: z.RefinementCtx,
): void {
  const typed = hostname === undefined ? undefined : parseAddress(hostname);
  const refuse = (key: string, message: string): void => problem(context, [key], message);
  if (tls?.issuer && !hostname) refuse("hostname", "is required with `tls.issuer`, as the certificate's name.");
  if (tls?.issuer?.wildcard && typed && !isPlaceholder(typed.host) && !isDomain(typed.host))
    problem(context, ["tls", "issuer", "wildcard"], "needs a `hostname` that is a DNS name with a dot. Remove it.");
  if (port && !hostname) refuse("port", "has no effect without `hostname`. Give both, or neither.");
  if (port && typed?.port && port !== typed.port)
    refuse("port", "is not the port in `hostname`. Remove one of the two.");
  if (typed?.scheme === "https" && !tls)
    refuse(
      "tls",
      "is required, since `hostname` says https. If TLS ends in front of the gateway, write `{ external: true }`.",
    );
  if (typed?.scheme === "http" && tls) refuse("hostname", "says http, and `tls` is set. Remove one of the two.");
  if ((port ?? typed?.port) === (tls ? 80 : 443))
    refuse(
      port ? "port" : "hostname",
      tls
        ? "has plain HTTP's port, and `tls` is set. Leave the port out."
        : "has HTTPS's port, and `tls` is not set. Set it.",
    );
}

function checkFront(
  settings: { hostname?: string; serviceType?: string; tls?: { external?: boolean }; front?: { httpRoute?: object } },
  context: z.RefinementCtx,
): void {
  const { hostname, serviceType, tls, front } = settings;
  if (!front) return;
  const refuse = (key: string, message: string): void => problem(context, [key], message);
  const host = hostname && parseAddress(hostname)?.host;
  if (!hostname) refuse("hostname", "is required with `front`, or the route would take every host that it serves.");
  if (host && !isPlaceholder(host) && !isDomain(host))
    refuse("hostname", "must be a DNS name with a dot, because `front` routes by name.");
  if (serviceType === "LoadBalancer") refuse("serviceType", "would open a second way in, beside `front`. Remove it.");
  if (front.httpRoute && tls && !tls.external)
    refuse("tls", "has no effect, because the Gateway's listener has the certificate. Write `{ external: true }`.");
}
