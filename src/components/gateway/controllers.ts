// What particular Ingress and Gateway controllers must be told, or must not be.
import type { BuildContext } from "../../blueprint/spec";
import type { Manifest } from "../../manifest";

/** The Service whose port 80 a front leads to. */
export interface Backend {
  namespace: string;
  service: string;
  /** Where its pods answer a health check, if they do not answer `/` with 200. */
  health?: { portName: string; port: number; path: string };
  /** Whether it is known to have no node ports. */
  isClusterIp: boolean;
  /** Whether it also answers to the names below the host. */
  hasSubdomains?: boolean;
  /** Whether those names are the only way to its models. */
  hasModelHosts?: boolean;
}

export type Annotations = Record<string, string>;

const NGINX = "nginx.ingress.kubernetes.io";
export const ALB = "alb.ingress.kubernetes.io";
const GKE = "networking.gke.io";
const LONGEST_REQUEST_SECONDS = 3600;

/** The user's annotations, over our defaults for each controller. A controller ignores those of the others. */
export function ingressAnnotations(backend: Backend, given: Annotations = {}): Annotations {
  return { ...forNginx(given), ...forAlb(backend, given), ...given };
}

/** By default ingress-nginx refuses a body over 1 MB and a reply with a session's cookies, and ends an idle WebSocket after a minute. */
function forNginx({ [`${NGINX}/proxy-buffer-size`]: size = "16k" }: Annotations): Annotations {
  return {
    [`${NGINX}/proxy-body-size`]: "0",
    [`${NGINX}/proxy-request-buffering`]: "off",
    [`${NGINX}/proxy-buffer-size`]: size,
    // nginx refuses its whole configuration unless this is from one buffer to all but one. Versions 1.13.0 and 1.13.1 make it 8k.
    [`${NGINX}/proxy-busy-buffers-size`]: size,
    [`${NGINX}/proxy-read-timeout`]: String(LONGEST_REQUEST_SECONDS),
    [`${NGINX}/proxy-send-timeout`]: String(LONGEST_REQUEST_SECONDS),
  };
}

/** By default an ALB sends to node ports, and checks health at `/`. A user's own check is not mixed with ours. */
function forAlb({ health, isClusterIp }: Backend, given: Annotations): Annotations {
  const hasOwnCheck = ["healthcheck-port", "healthcheck-path", "success-codes"].some((key) => `${ALB}/${key}` in given);
  return {
    ...(isClusterIp && { [`${ALB}/target-type`]: "ip" }),
    // A port's name stands for its node port or its pods' port, whichever the target type needs.
    ...(health &&
      !hasOwnCheck && { [`${ALB}/healthcheck-port`]: health.portName, [`${ALB}/healthcheck-path`]: health.path }),
  };
}

/** Whether a Gateway is a Google Cloud load balancer. One that has not been read is taken for one on GKE. */
export function isGkes(gateway: Manifest | undefined, { common }: BuildContext): boolean {
  return gateway ? /^gke-l7-/.test(gateway.spec?.gatewayClassName) : common.distribution === "gke";
}

/** GKE takes its timeout, which is otherwise 30 s, and its health check from policies on the Service. */
export function gkePolicies({ namespace, service, health }: Backend, name: string): Manifest[] {
  const policy = (kind: string, values: object): Manifest => ({
    apiVersion: `${GKE}/v1`,
    kind,
    metadata: { name, namespace },
    spec: { targetRef: { group: "", kind: "Service", name: service }, default: values },
  });
  const httpHealthCheck = health && {
    portSpecification: "USE_FIXED_PORT",
    port: health.port,
    requestPath: health.path,
  };
  return [
    policy("GCPBackendPolicy", { timeoutSec: LONGEST_REQUEST_SECONDS }),
    ...(httpHealthCheck ? [policy("HealthCheckPolicy", { config: { type: "HTTP", httpHealthCheck } })] : []),
  ];
}
