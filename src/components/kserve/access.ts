// Who may call a model. A prediction can come by way of Knative's proxies, whose identity says nothing of the caller's.
import type { BuildContext, BuildResult, MeshRequest } from "../../blueprint/spec";
import { indent } from "../../errors";
import { editEmbeddedJson, isLongRunning, type Labels, type Manifest, selects, unique } from "../../manifest";
import { accountOf } from "../../plan/access";
import type { Facts, Pattern } from "../../plan/model";
import { INJECT } from "../../plan/injection";
import { relocate } from "../../transform/relocate";
import { before, filterOf, mustFind } from "../base";
import { gatewayOf } from "../gateway/provides";
import { istioIn, luaFilter, policyOn, type Proxies } from "../istio/provides";
import { PROFILE_LABELS } from "../profiles/provides";
import { ACCESS_CLUSTER, accessServer, type Account } from "./access-server";
import { prefixesOf } from "./address";
import { MODEL_PARTS as PARTS, MODEL_VERDICT as VERDICT } from "./provides";

/** Where the activator and each Knative pod take HTTP/1 and HTTP/2. */
const KNATIVE_PORTS = [8012, 8013];
const RELAYS = [
  { place: "gateway", deployment: "cluster-local-gateway", context: "GATEWAY", ports: [8081] },
  { place: "activator", deployment: "activator", context: "SIDECAR_INBOUND", ports: KNATIVE_PORTS },
] as const;

const nameOf = (what: string): string => `kubeflow-model-${what}`;
const patternsOf = (kind: string, names: readonly string[]): Pattern[] =>
  names.map((name): Pattern => `${kind}/${nameOf(name)}`);
const PLACES = RELAYS.map(({ place }) => place);

/** Which of them exist depends on the mesh and on Knative. */
export const ACCESS_POLICIES = [
  ...patternsOf("AuthorizationPolicy", [...PLACES, ...PARTS, "knative"]),
  ...patternsOf("NetworkPolicy", PLACES),
];

export const ACCESS_ORDERINGS: Facts["orderings"] = before(
  patternsOf("AuthorizationPolicy", PLACES),
  [...patternsOf("NetworkPolicy", PLACES), ...patternsOf("AuthorizationPolicy", [...PARTS, "knative"])],
  "makes a proxy of Knative's name its callers",
).map((ordering) => ({ ...ordering, acrossNamespaces: true }));

/** `config` is KServe's ConfigMap. */
export function keepModelsPrivate(
  config: Manifest,
  { enabled, earlier, upstream }: BuildContext,
): Pick<BuildResult, "objects" | "meshRequest"> {
  const { ingress, meshNamespace } = gatewayOf(enabled);
  const isExisting = Boolean(istioIn(enabled)?.existing);
  const ofKnative = enabled.knative ? upstream.objectsOf("knative", upstream.release, isLongRunning) : [];
  relocate(ofKnative, "istio-system", meshNamespace);
  const relays = (enabled.knative ? RELAYS : []).map((relay) => ({
    ...relay,
    workload: mustFind(ofKnative, "Deployment", relay.deployment),
  }));
  const knative = relays.at(-1)?.workload.metadata.namespace;
  // Each node that serves a model pulls this image anyway.
  const server = accessServer(JSON.parse(config.data.storageInitializer).image, {
    gateway: [ingress.namespace, ingress.serviceAccount],
    relays: relays.map(({ workload }): Account => [workload.metadata.namespace, accountOf(workload)]),
    knative,
    prefixes: prefixesOf(enabled),
  });
  keepSidecars(config);
  const sources = unique([ingress.namespace, meshNamespace, knative]);
  const onRelays = relays.flatMap(({ place, workload, context, ports }) => {
    const proxies = {
      namespace: workload.metadata.namespace,
      labels: workload.spec.selector.matchLabels,
      context,
      ports,
    };
    // The gateway's other port leads to no model, and no caller is checked there.
    const unchecked = { ...(context !== "GATEWAY" && onPorts(ports)), when: [{ key: VERDICT, notValues: ["*"] }] };
    return [
      guard(nameOf(place), proxies, place),
      policyOn(workload, nameOf(place), "DENY", [unchecked]),
      ...(isIsolated(workload, earlier) ? [openTo(sources, nameOf(place), proxies)] : []),
    ];
  });
  const onModels = [
    ...PARTS.flatMap((component) => guardModels(component, meshNamespace, { component })),
    // Knative's other pods, such as an InferenceGraph's, share no label. An ALLOW policy with no selector would make a
    // mesh of somebody else's refuse all other requests.
    ...(knative && !isExisting ? guardModels("knative", meshNamespace, undefined, KNATIVE_PORTS) : []),
  ];
  return isExisting
    ? { objects: [...server, ...onRelays], meshRequest: askMeshOwner(onModels) }
    : { objects: [...server, ...onRelays, ...onModels] };
}

/** Upstream's documentation has people turn a model's sidecar off, and no proxy could then reach it. */
function keepSidecars({ data }: Manifest): void {
  data.inferenceService ??= "{}";
  editEmbeddedJson(data, "inferenceService", (config) => {
    for (const list of ["serviceAnnotationDisallowedList", "serviceLabelDisallowedList"])
      config[list] = unique([...(config[list] ?? []), INJECT]);
  });
}

function guard(name: string, proxies: Proxies, place: string): Manifest {
  const filter = luaFilter(name, proxies, "first", filterOf("kserve", "guard.lua"), {
    PLACE: place,
    CLUSTER: ACCESS_CLUSTER,
  });
  // The activator has a model's ports. Of two filters the later goes in front, and only the one in front acts.
  if (place !== "model") filter.spec.priority = 1;
  return filter;
}

function onPorts(ports: readonly number[]): object {
  return { to: [{ operation: { ports: ports.map(String) } }] };
}

/** Objects in the mesh's root namespace reach every profile, whether it is declared or not. */
function guardModels(what: string, namespace: string, labels?: Labels, ports?: readonly number[]): Manifest[] {
  // Istio leaves a rule that names a method off TCP ports, and so has no cause to close a database's connections.
  const operation = { methods: ["*"], ...(ports && { ports: ports.map(String) }) };
  const rules = [{ to: [{ operation }], when: [{ key: VERDICT, values: ["admitted"] }] }];
  return [
    guard(nameOf(what), { namespace, labels, context: "SIDECAR_INBOUND", ports }, "model"),
    {
      apiVersion: "security.istio.io/v1beta1",
      kind: "AuthorizationPolicy",
      metadata: { name: nameOf(what), namespace },
      spec: { ...(labels && { selector: { matchLabels: { ...labels } } }), action: "ALLOW", rules },
    },
  ];
}

/** A first NetworkPolicy would close the workload's other ports. */
function isIsolated({ metadata: { namespace }, spec: { template } }: Manifest, objects: readonly Manifest[]): boolean {
  return objects.some(
    ({ kind, metadata, spec }) =>
      kind === "NetworkPolicy" &&
      metadata.namespace === namespace &&
      selects(spec.podSelector, template.metadata.labels),
  );
}

/** Admits every profile, and these namespaces. */
function openTo(namespaces: readonly unknown[], name: string, { namespace, labels, ports = [] }: Proxies): Manifest {
  const named = { key: "kubernetes.io/metadata.name", operator: "In", values: [...namespaces] };
  const from = [
    { namespaceSelector: { matchLabels: { ...PROFILE_LABELS } } },
    { namespaceSelector: { matchExpressions: [named] } },
  ];
  const ingress = [{ from, ports: ports.map((port) => ({ port, protocol: "TCP" })) }];
  const spec = { podSelector: { matchLabels: { ...labels } }, policyTypes: ["Ingress"], ingress };
  return { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy", metadata: { name, namespace }, spec };
}

function askMeshOwner(objects: readonly Manifest[]): MeshRequest {
  const names = objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`);
  const warning = [
    "For a profile's members to reach its models, the mesh's owner must add these, which `render --out DIR` writes to mesh-owner:",
    ...names.map(indent),
    `Any pod of the mesh whose label \`component\` is ${PARTS.join(" or ")} then admits only what an AuthorizationPolicy allows.`,
  ].join("\n");
  return {
    objects,
    consequence: "Models would refuse their own profiles",
    describe: () => ({ warning, objects }),
  };
}
