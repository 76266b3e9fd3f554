import { groupOf, idOf, type Manifest, selects, unique, type V1NetworkPolicyPeer, visitHolders } from "../manifest";
import { accountOf } from "../plan/access";
import type { ObjectIndex } from "../plan/object-index";
import { policiesIsolating } from "./network-policies";
import { isInjected, podLabelsOf } from "../plan/injection";
import type { Mesh } from "./sidecar";

type Source = Record<string, string[] | undefined>;

/** The user's routes that lead from a gateway to pods whose policies do not admit it. Ports and paths are not judged. */
export function blockedRoutes(index: ObjectIndex, mesh: Mesh): { problem: string; fix: string }[] {
  const routes = index.ofKind("VirtualService").filter((route) => index.ownerOf(route).isUsers);
  return routes.flatMap((route) =>
    proxiesOf(route, index).flatMap((proxy) =>
      backendsOf(route, index).flatMap((backend) => {
        const policies = [networkRefusal(proxy, backend, index), meshRefusal(proxy, backend, index, mesh)].flat();
        if (policies.length === 0) return [];
        return {
          problem: `${index.ownerOf(route).component}: ${idOf(route)} leads to ${idOf(backend)}, which ${policies.map(idOf).join(" and ")} would close to the gateway.`,
          fix: "Remove the route and list the Service under `apps`, or add policies that admit the gateway.",
        };
      }),
    ),
  );
}

function proxiesOf({ metadata, spec }: Manifest, index: ObjectIndex): Manifest[] {
  const gateways = ((spec?.gateways ?? []) as string[]).flatMap((reference) => {
    const [name, namespace = metadata.namespace] = reference.split("/").reverse();
    return index.get("networking.istio.io", "Gateway", namespace, name);
  });
  return gateways.length === 0
    ? []
    : index
        .ofKind("Deployment")
        .filter((workload) =>
          gateways.some(
            ({ spec }) => spec?.selector && selects({ matchLabels: spec.selector }, podLabelsOf(workload, index)),
          ),
        );
}

function backendsOf({ metadata, spec }: Manifest, index: ObjectIndex): Manifest[] {
  const hosts: string[] = [];
  visitHolders(spec?.http, ({ destination }) => void (destination?.host && hosts.push(destination.host)));
  return unique(
    hosts.flatMap((host) => {
      const [name, namespace = metadata.namespace] = host.split(".");
      return index.backendOf({ name, namespace }).workloads;
    }),
  );
}

function networkRefusal(proxy: Manifest, backend: Manifest, index: ObjectIndex): Manifest[] {
  const { namespace = "" } = proxy.metadata;
  const isProxy = ({ ipBlock, namespaceSelector, podSelector }: V1NetworkPolicyPeer): boolean =>
    ipBlock !== undefined ||
    ((namespaceSelector
      ? selects(namespaceSelector, index.namespaceLabels(namespace))
      : namespace === backend.metadata.namespace) &&
      selects(podSelector, podLabelsOf(proxy, index)));
  const isolating = policiesIsolating(backend, index);
  const admits = ({ from }: { from?: V1NetworkPolicyPeer[] }): boolean => !from?.length || from.some(isProxy);
  return isolating.some(({ spec }) => spec?.ingress?.some(admits)) ? [] : isolating.slice(0, 1);
}

function meshRefusal(proxy: Manifest, backend: Manifest, index: ObjectIndex, mesh: Mesh): Manifest[] {
  if (!isInjected(backend, index)) return [];
  const { namespace } = proxy.metadata;
  const allowing = [backend.metadata.namespace, mesh.rootNamespace]
    .flatMap((home) => index.inNamespace(home, "AuthorizationPolicy"))
    .filter((policy) => groupOf(policy) === "security.istio.io" && (policy.spec?.action ?? "ALLOW") === "ALLOW")
    .filter(({ spec }) => selects(spec?.selector, podLabelsOf(backend, index)));
  const lists = (values: string[] | undefined, end: string): boolean =>
    !values?.length || values.some((value) => value.includes("*") || value.endsWith(end));
  const isProxy = ({ source = {} }: { source?: Source }): boolean =>
    lists(source.principals, `/ns/${namespace}/sa/${accountOf(proxy)}`) && lists(source.namespaces, `${namespace}`);
  const admits = ({ from }: { from?: { source?: Source }[] }): boolean => !from?.length || from.some(isProxy);
  return allowing.some(({ spec }) => spec?.rules?.some(admits)) ? [] : allowing.slice(0, 1);
}
