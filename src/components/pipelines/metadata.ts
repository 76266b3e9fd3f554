// Each team's run metadata is its own. docs/how-it-works/metadata.md says how.
import type { BuildContext } from "../../blueprint/spec";
import { grant } from "../../edits/grants";
import { findObject, type Manifest, podSpecOf, type V1Container } from "../../manifest";
import { accountOf } from "../../plan/access";
import type { Facts, Pattern } from "../../plan/model";
import { before, filterOf, mustFind, programsOf } from "../base";
import { gatewayOf } from "../gateway/provides";
import { allowOnly, declareHttp, luaFilter, policyOn, principalOf, type Route } from "../istio/provides";
import { NOBODY, PROFILE_LABELS } from "../profiles/provides";

const METADATA_GUARD = "kubeflow-metadata-guard";
export const METADATA_SERVER = "metadata-grpc-deployment";
export const METADATA_SERVICE = "metadata-grpc-service";
export const METADATA_API = "/ml_metadata.MetadataStoreService";
const [WEB_PROXY, WRITER] = ["metadata-envoy-deployment", "metadata-writer"];
const [WEB_PROXY_ACCESS, WRITER_ACCESS] = ["kubeflow-metadata-envoy", "kubeflow-metadata-writer"];
/** The guard takes the port that the Service names, so that an upgrade changes nothing for a run. */
const PORTS = { guard: 8080, store: 8081 };
const WEB_PROXY_PORT = 9090;
/** The guard has the list of methods. */
const ROUTES: Route[] = [`POST ${METADATA_API}/{method}`];
const FOLDER = "/etc/guard";
const TOKEN = { folder: "/var/run/secrets/pipelines", audience: "pipelines.kubeflow.org" };
const MODULES = "adoption callers filters guard owners reads sweep types workflows writer writes".split(" ");
/** What mlmd-peer.lua records of a request, as a mesh policy names it. */
const PEER_IS_NAMED = "experimental.envoy.filters.http.lua[metadata]";

/** They exist only with a mesh. */
export const METADATA_OBJECTS: Pattern[] = [`EnvoyFilter/${METADATA_GUARD}`, `AuthorizationPolicy/${METADATA_GUARD}`];

export const METADATA_ORDERINGS: Facts["orderings"] = before(
  [`EnvoyFilter/${METADATA_GUARD}`],
  [`AuthorizationPolicy/${METADATA_GUARD}`],
  "names the metadata server's callers",
);

/** Whether a release has the metadata server, but not the parts from which its guard is made. */
export function cannotGuardMetadata(objects: readonly Manifest[]): boolean {
  const server = findObject(objects, "Deployment", METADATA_SERVER);
  if (!server) return false;
  return !podSpecOf(server).containers[0].args?.some(isPortFlag) || !findObject(objects, "Deployment", WRITER);
}

function isPortFlag(word: string): boolean {
  return word.startsWith("--grpc_port=");
}

/** Returns the objects to add. */
export function guardMetadata(objects: readonly Manifest[], { enabled }: BuildContext): Manifest[] {
  const server = findObject(objects, "Deployment", METADATA_SERVER);
  if (!server || cannotGuardMetadata(objects)) return [];
  const { namespace } = server.metadata;
  const [writer, webProxy] = [mustFind(objects, "Deployment", WRITER), findObject(objects, "Deployment", WEB_PROXY)];
  const files = [...MODULES.map((name) => `mlmd_${name}.py`), "mlmd.py"];
  const data = { ...programsOf("base", "callers.py"), ...programsOf("pipelines", ...files) };
  const rights = [
    { apiGroups: [""], resources: ["namespaces"], verbs: ["get", "list"] },
    { apiGroups: [""], resources: ["pods"], verbs: ["list"] },
    { apiGroups: ["rbac.authorization.k8s.io"], resources: ["rolebindings"], verbs: ["list"] },
    { apiGroups: ["argoproj.io"], resources: ["workflows"], verbs: ["list"] },
    { apiGroups: ["pipelines.kubeflow.org"], resources: ["runs"], verbs: ["list"] },
    { apiGroups: ["authorization.k8s.io"], resources: ["subjectaccessreviews"], verbs: ["create"] },
  ];
  addGuard(server, writer);
  return [
    { apiVersion: "v1", kind: "ConfigMap", metadata: { name: METADATA_GUARD, namespace }, data },
    ...grant({ name: METADATA_GUARD }, rights, [{ kind: "ServiceAccount", name: accountOf(server), namespace }]),
    ...admitOnlyToGuard(server),
    wrapWriter(writer),
    ...(webProxy ? admitOnlyGateway(webProxy, objects, enabled) : []),
  ];
}

function runProgram(workload: Manifest, container: V1Container, file: string): void {
  (podSpecOf(workload).volumes ??= []).push({ name: "guard", configMap: { name: METADATA_GUARD } });
  (container.volumeMounts ??= []).push({ name: "guard", mountPath: FOLDER, readOnly: true });
  container.command = ["python3", "-u", `${FOLDER}/${file}`];
}

/** The writer's image has gRPC and ml-metadata's protocol. */
function addGuard(server: Manifest, writer: Manifest): void {
  const { namespace } = server.metadata;
  const { containers } = podSpecOf(server);
  const [store] = containers;
  store.args = store.args?.map((word) => (isPortFlag(word) ? `--grpc_port=${PORTS.store}` : word));
  // An adopted Deployment keeps the port that kubectl wrote, and two ports may not share a name.
  store.ports = [{ name: "grpc-store", containerPort: PORTS.store }];
  for (const probe of [store.livenessProbe, store.readinessProbe, store.startupProbe])
    if (probe?.tcpSocket) probe.tcpSocket.port = PORTS.store;
  const settings = {
    ports: PORTS,
    bind: "0.0.0.0",
    webProxy: [namespace, WEB_PROXY_ACCESS],
    writer: [namespace, accountOf(writer)],
    pipelines: { url: `http://ml-pipeline.${namespace}:8888`, token: `${TOKEN.folder}/token` },
    profileLabels: PROFILE_LABELS,
    nobody: NOBODY,
    patienceSeconds: 30,
    sweepSeconds: 60,
  };
  const guard: V1Container = {
    name: "guard",
    image: podSpecOf(writer).containers[0].image,
    env: [{ name: "SETTINGS", value: JSON.stringify(settings) }],
    ports: [{ name: "grpc-guard", containerPort: PORTS.guard }],
    readinessProbe: { tcpSocket: { port: PORTS.guard }, periodSeconds: 2 },
    resources: { requests: { cpu: "50m", memory: "128Mi" } },
    securityContext: structuredClone(store.securityContext),
    volumeMounts: [{ name: "guard-token", mountPath: TOKEN.folder, readOnly: true }],
  };
  runProgram(server, guard, "mlmd_guard.py");
  const sources = [{ serviceAccountToken: { audience: TOKEN.audience, path: "token" } }];
  podSpecOf(server).volumes?.push({ name: "guard-token", projected: { sources } });
  containers.push(guard);
}

/** Only the sidecar sees a caller's identity or address, and only it keeps callers from the server's own port. */
function admitOnlyToGuard(server: Manifest): Manifest[] {
  const { metadata, spec } = server;
  const proxies = { namespace: metadata.namespace, labels: spec.selector.matchLabels, ports: [PORTS.guard] };
  const script = filterOf("pipelines", "mlmd-peer.lua");
  const filter = luaFilter(METADATA_GUARD, { ...proxies, context: "SIDECAR_INBOUND" }, "first", script, {});
  const unnamed = {
    to: [{ operation: { ports: [String(PORTS.guard)] } }],
    when: [{ key: PEER_IS_NAMED, notValues: ["*"] }],
  };
  return [
    filter,
    policyOn(server, METADATA_GUARD, "DENY", [unnamed]),
    ...allowOnly(server, [{ port: PORTS.guard, routes: ROUTES }]),
  ];
}

/** The guard knows the writer by its sidecar's identity. A policy on paths is what keeps a sidecar in ambient mode. */
function wrapWriter(writer: Manifest): Manifest {
  runProgram(writer, podSpecOf(writer).containers[0], "mlmd_writer.py");
  return policyOn(writer, WRITER_ACCESS, "DENY", [{ to: [{ operation: { paths: ["*"] } }] }]);
}

/** The guard believes the user whom this proxy names, so it gets an identity, and serves nobody but the gateway. */
function admitOnlyGateway(
  webProxy: Manifest,
  objects: readonly Manifest[],
  enabled: BuildContext["enabled"],
): Manifest[] {
  podSpecOf(webProxy).serviceAccountName = WEB_PROXY_ACCESS;
  declareHttp(mustFind(objects, "Service", "metadata-envoy-service"));
  const route = findObject(objects, "VirtualService", "metadata-grpc");
  if (route) {
    const [{ match, ...rest }] = route.spec.http;
    // The proxy passes the host name on, and its sidecar uses its identity only towards a host that it knows.
    const rewrite = {
      authority: `${METADATA_SERVICE}.${webProxy.metadata.namespace}.svc.cluster.local:${PORTS.guard}`,
    };
    route.spec.http = [
      { ...rest, rewrite, match: [{ uri: { prefix: `${METADATA_API}/Get` } }] },
      { match, directResponse: { status: 403 } },
    ];
  }
  const { ingress } = gatewayOf(enabled);
  const callers = [principalOf(ingress.namespace, ingress.serviceAccount)];
  const policy = policyOn(webProxy, WEB_PROXY_ACCESS, "ALLOW", [{ from: [{ source: { principals: [...callers] } }] }]);
  return [
    policy,
    ...allowOnly(webProxy, [{ port: WEB_PROXY_PORT, routes: ROUTES, callers }]),
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { ...policy.metadata }, automountServiceAccountToken: false },
  ];
}
