// Allows a server's routes by list, so that one which a later release adds is closed until somebody has read it.
import { type Manifest, unique } from "../../manifest";
import { INJECT } from "../../plan/injection";
import { policyOn, principalOfWorkload } from "./policies";

const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"] as const;
type Method = (typeof METHODS)[number];

/**
 * A method and a path, such as `GET /api/namespaces/{namespace}/pvcs`. Case and a final slash count, and the query does not.
 * `{name}` stands for one whole segment, so it also admits `id:archive`, and any route that has a fixed word in its place.
 * A final `{**}` stands for the rest of the path.
 */
export type Route = `${Method} /${string}`;

export interface Opening {
  /** The container's port, not the Service's. */
  readonly port: number;
  /** `any` leaves the port as it is, whatever its protocol. */
  readonly routes: readonly Route[] | "any";
  /** Workloads, or what `principalOf` gives. Without it, every caller, even one with no identity. */
  readonly callers?: readonly (Manifest | string)[];
}

export interface ListOptions {
  /** The server is known to choose its route before it decodes `%2F`, and has names that hold a slash. */
  readonly takesEncodedSlashes?: boolean;
}

/** The routes of these methods of a gRPC service, whose name includes its package. */
export function grpcRoutes(service: string, methods: readonly string[]): Route[] {
  return methods.map((method): Route => `POST /${service}/${method}`);
}

/**
 * Closes every port and route of a workload but those listed, and returns the objects to add. Call it once for a workload.
 * A caller gets all the openings that apply to it.
 *
 * The policy denies, so no ALLOW policy can widen it, and one must still admit the caller. The workload gets a sidecar,
 * which it keeps in ambient mode. Probes and `monitoring` need no opening, since they reach the program through the
 * sidecar's agent. Nor does a port that passes by the sidecar, as a webhook's does.
 */
export function allowOnly(workload: Manifest, openings: readonly Opening[], options: ListOptions = {}): Manifest[] {
  const { metadata } = workload.spec.template;
  metadata.labels[INJECT] = "true";
  if (metadata.annotations?.[INJECT] === "false") delete metadata.annotations[INJECT];
  const name = `${workload.metadata.name}-routes`;
  const ports = unique(openings.map(({ port }) => port));
  const rules = [
    ports.length > 0 ? { to: [{ operation: { notPorts: ports.map(String) } }] } : {},
    ...ports.flatMap((port) => rulesFor(port, openings)),
  ];
  return [policyOn(workload, name, "DENY", rules), pathFilter(workload, name, options)];
}

/** On a port that the mesh does not know to be HTTP, a rule about paths may refuse every connection. */
export function declareHttp(service: Manifest): void {
  for (const port of service.spec.ports) port.appProtocol ??= "http";
}

/** Servers that honour one of these would run another method's handler than the one that was admitted. */
const OVERRIDES = ["x-http-method-override", "x-http-method", "x-method-override"];

/** A policy cannot say "deny unless", so callers are split into groups that do not overlap, and each is denied the rest. */
function rulesFor(port: number, all: readonly Opening[]): object[] {
  const openings = all.filter((opening) => opening.port === port);
  const named = unique(openings.flatMap((opening) => principalsOf(opening) ?? []));
  const openTo = (principal?: string): Opening[] =>
    openings.filter((opening) => principalsOf(opening)?.some((each) => each === principal) ?? true);
  const groups = new Map<string, string[]>();
  for (const principal of named) {
    const key = openTo(principal)
      .map((opening) => openings.indexOf(opening))
      .join();
    groups.set(key, [...(groups.get(key) ?? []), principal]);
  }
  const from = (source: object): object => ({ from: [{ source: structuredClone(source) }] });
  return [
    ...[...groups.values()].flatMap((principals) =>
      denials(port, openTo(principals[0])).map((rule) => ({ ...from({ principals }), ...rule })),
    ),
    ...denials(port, openTo()).map((rule) => ({ ...(named.length > 0 && from({ notPrincipals: named })), ...rule })),
  ];
}

function principalsOf({ callers }: Opening): string[] | undefined {
  return callers?.map((caller) => (typeof caller === "string" ? caller : principalOfWorkload(caller)));
}

/** On a stream that is not HTTP, Istio drops these rules' HTTP conditions, and so denies the whole port. */
function denials(port: number, openings: readonly Opening[]): object[] {
  if (openings.some(({ routes }) => routes === "any")) return [];
  const on = (operation: object = {}): object => ({ operation: { ports: [String(port)], ...operation } });
  const routes = openings.flatMap((opening) => opening.routes as readonly Route[]).map(parse);
  if (routes.length === 0) return [{ to: [on()] }];
  const methods = METHODS.filter((method) => routes.some((route) => route.method === method));
  const pathsOf = (method: Method): string[] =>
    unique(routes.filter((route) => route.method === method).map(({ path }) => path));
  return [
    { to: [on({ notMethods: methods }), ...methods.map((each) => on({ methods: [each], notPaths: pathsOf(each) }))] },
    ...OVERRIDES.map((header) => ({ to: [on()], when: [{ key: `request.headers[${header}]`, values: ["*"] }] })),
  ];
}

/** Segments that are a parameter or a literal which Istio takes in a template, and then perhaps a slash or the rest. */
const PATH = /^(\/(\{\w+\}|[\w.~:@=-]+))*(\/|\/\{\*\*\})?$/;

function parse(route: Route): { method: Method; path: string } {
  const [method, path] = route.split(/ (.*)/) as [Method, string];
  if (!METHODS.includes(method) || !PATH.test(path))
    throw new Error(`The mesh cannot match the route "${route}". A parameter is a whole segment, and {**} comes last.`);
  return { method, path: path.replace(/\{\w+\}/g, "{*}") };
}

/**
 * Has the sidecar match the very path that the server will route by. Most servers decode `%2F` first, so that one segment
 * becomes several. An existing mesh may also have switched off the resolving of `..`.
 */
function pathFilter({ metadata, spec }: Manifest, name: string, { takesEncodedSlashes }: ListOptions): Manifest {
  const filter = { name: "envoy.filters.network.http_connection_manager" };
  const config = {
    "@type": "type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager",
    normalize_path: true,
    ...(!takesEncodedSlashes && { path_with_escaped_slashes_action: "REJECT_REQUEST" }),
  };
  const patch = {
    applyTo: "NETWORK_FILTER",
    match: { context: "SIDECAR_INBOUND", listener: { filterChain: { filter } } },
    patch: { operation: "MERGE", value: { typed_config: config } },
  };
  return {
    apiVersion: "networking.istio.io/v1alpha3",
    kind: "EnvoyFilter",
    metadata: { name, namespace: metadata.namespace },
    spec: { workloadSelector: { labels: { ...spec.selector.matchLabels } }, configPatches: [patch] },
  };
}
