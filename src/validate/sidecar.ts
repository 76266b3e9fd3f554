import { idOf, parseDocuments, podTemplateOf } from "../manifest";
import type { Labels, Loose, Manifest, V1Container } from "../manifest";
import { isInjected } from "../plan/injection";
import type { ObjectIndex } from "../plan/object-index";

export const EXCLUDED_PORTS = "traffic.sidecar.istio.io/excludeInboundPorts";
const INCLUDED_PORTS = "traffic.sidecar.istio.io/includeInboundPorts";

/** What a sidecar requests in a stock Istio. */
const STOCK_REQUESTS = { cpu: "100m", memory: "128Mi" };

/** What the checks must know of the mesh beyond the objects that they are given. */
export interface Mesh {
  /** Policies in this namespace apply to every workload. */
  readonly rootNamespace: string;
  /** Somebody else installed it, so its mesh-wide policies are unknown. */
  readonly isExisting: boolean;
  /** The first part of its principals, if that is not the cluster's domain. */
  readonly trustDomain?: string;
}

export const DEFAULT_MESH: Mesh = { rootNamespace: "istio-system", isExisting: false };

export function listedPorts(workload: Manifest, annotation: string): string[] | undefined {
  const text: unknown = podTemplateOf(workload)?.metadata?.annotations?.[annotation];
  return text === undefined ? undefined : (String(text).match(/[^\s,]+/g) ?? []);
}

/** Whether connections to a port of the workload's pods are redirected to their sidecar. */
export function isIntercepted(workload: Manifest, port: number, index: ObjectIndex): boolean {
  if (!isInjected(workload, index)) return false;
  const included = listedPorts(workload, INCLUDED_PORTS) ?? ["*"];
  if (!included.includes("*")) return included.includes(String(port));
  return !listedPorts(workload, EXCLUDED_PORTS)?.includes(String(port));
}

/** An existing mesh is taken to be a stock Istio with its CNI, which gives its containers no seccomp profile. */
function injectorValues(index: ObjectIndex): Loose {
  const [injector] = index.matching("ConfigMap/istio-sidecar-injector");
  if (!injector?.data?.values) return { pilot: { cni: { enabled: true } } };
  return parseDocuments(injector.data.values, `${idOf(injector)}: values`)[0]?.toData() ?? {};
}

/** What a workload's sidecar requests. Any of Istio's annotations for its amounts takes the place of all the mesh's. */
export function sidecarResourcesOf(workload: Manifest, index: ObjectIndex): V1Container["resources"] {
  const annotations = podTemplateOf(workload)?.metadata?.annotations ?? {};
  const given = (suffix: string): Labels => {
    const amounts = Object.entries({ cpu: "CPU", memory: "Memory" }).map(([name, key]) => [
      name,
      annotations[`sidecar.istio.io/proxy${key}${suffix}`],
    ]);
    return Object.fromEntries(amounts.filter(([, amount]) => amount !== undefined));
  };
  const [requests, limits] = [given(""), given("Limit")];
  if (Object.keys({ ...requests, ...limits }).length > 0) return { requests, limits };
  return index.derive(injectorValues).global?.proxy?.resources ?? { requests: STOCK_REQUESTS };
}

/** Of the containers that the injector adds to a workload's pods, their names and security contexts. */
export function injectedContainersOf(workload: Manifest, index: ObjectIndex): V1Container[] {
  if (!isInjected(workload, index)) return [];
  const { global, pilot } = index.derive(injectorValues);
  const { privileged = false, seccompProfile } = global?.proxy ?? {};
  const securityContext = {
    privileged,
    allowPrivilegeEscalation: privileged,
    runAsNonRoot: true,
    runAsUser: 1337,
    capabilities: { drop: ["ALL"] },
    ...(seccompProfile?.type && { seccompProfile }),
  };
  const proxy = { name: "istio-proxy", securityContext };
  if (pilot?.cni?.enabled) return [proxy];
  // Without the CNI, an init container changes the pod's firewall as root.
  const asRoot = { runAsNonRoot: false, runAsUser: 0, capabilities: { drop: ["ALL"], add: ["NET_ADMIN", "NET_RAW"] } };
  return [{ name: "istio-init", securityContext: { ...securityContext, ...asRoot } }, proxy];
}
