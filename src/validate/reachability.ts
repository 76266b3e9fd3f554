import {
  containerPortOf,
  groupBy,
  idOf,
  isCrd,
  isWebhookConfiguration,
  podSpecOf,
  unique,
  webhooksIn,
} from "../manifest";
import type { AdmissionregistrationV1ServiceReference, Manifest, V1ServicePort } from "../manifest";
import type { ObjectIndex } from "../plan/object-index";
import { sidecarRefusal } from "./mesh-policies";
import { policiesShuttingOut } from "./network-policies";
import { EXCLUDED_PORTS, isIntercepted, type Mesh } from "./sidecar";

type ServiceReference = AdmissionregistrationV1ServiceReference;

type Cause =
  | { type: "service"; why: string }
  | { type: "sidecar" | "networkPolicy"; why: string; service: Manifest; workload: Manifest; port: number };

/** One reason why the API server cannot reach a Service, with the objects that tell it to call that Service. */
export type Obstacle = Cause & { reference: ServiceReference; registrations: Manifest[] };

/** The Services that a webhook configuration, a CRD's conversion webhook or an APIService makes the API server call. */
function servicesCalledFor(object: Manifest): ServiceReference[] {
  if (isWebhookConfiguration(object))
    return webhooksIn(object).flatMap(({ clientConfig }) => clientConfig?.service ?? []);
  if (isCrd(object)) return [object.spec.conversion?.webhook?.clientConfig?.service ?? []].flat();
  return object.kind === "APIService" ? [object.spec?.service ?? []].flat() : [];
}

/** Everything in the manifests that keeps the API server from a backend which these objects register. */
export function obstaclesTo(objects: readonly Manifest[], index: ObjectIndex, mesh: Mesh): Obstacle[] {
  const calls = objects.flatMap((object) => servicesCalledFor(object).map((reference) => ({ object, reference })));
  const byService = groupBy(calls, ({ reference: { namespace, name, port = 443 } }) => `${namespace}/${name}:${port}`);
  return [...byService.values()].flatMap((group) => {
    const [{ reference }] = group;
    const registrations = unique(group.map(({ object }) => object));
    return causesAt(reference, index, mesh).map((cause) => ({ ...cause, reference, registrations }));
  });
}

/** Each port of a pod that the API server calls for these objects, with the Services behind which it is. */
export function portsCalledFor(
  objects: readonly Manifest[],
  index: ObjectIndex,
): { port: number; services: string[] }[] {
  const calls = objects.flatMap(servicesCalledFor).flatMap((reference) => {
    const { namespace, name, port: wanted = 443 } = reference;
    const { service, workloads } = index.backendOf(reference);
    const target = service[0]?.spec?.ports?.find(({ port }: V1ServicePort) => port === wanted)?.targetPort ?? wanted;
    return workloads
      .flatMap((workload) => portOf(workload, target) ?? [])
      .map((port) => ({ port, service: `${namespace}/${name}` }));
  });
  return [...groupBy(calls, ({ port }) => String(port)).values()]
    .map((group) => ({ port: group[0].port, services: unique(group.map(({ service }) => service)).sort() }))
    .sort((left, right) => left.port - right.port);
}

function portOf(workload: Manifest, target: string | number): number | undefined {
  return typeof target === "string" ? containerPortOf(workload, target) : target;
}

function causesAt(reference: ServiceReference, index: ObjectIndex, mesh: Mesh): Cause[] {
  const broken = (why: string): Cause[] => [{ type: "service", why }];
  const {
    service: [service],
    workloads,
  } = index.backendOf(reference);
  if (!service) return broken("no such Service is among the objects");
  // Without a selector, the endpoints are managed by other means.
  if (!service.spec?.selector) return [];
  const { port: wanted = 443 } = reference;
  const servicePort = service.spec.ports?.find(({ port }: V1ServicePort) => port === wanted);
  if (!servicePort) return broken(`the Service has no port ${wanted}`);
  const running = workloads.filter(({ spec }) => spec.replicas !== 0);
  if (running.length === 0) return broken("the Service selects no pod");

  const target: string | number = servicePort.targetPort ?? wanted;
  const serving = running.flatMap((workload) => {
    const port = portOf(workload, target);
    return port === undefined ? [] : [{ service, workload, port }];
  });
  if (!serving.some(({ workload, port }) => mayListenOn(workload, port)))
    return broken(`the Service targets the port ${target}, which ${idOf(running[0])} does not have`);

  const isPlainHttp = /^(http2?|grpc)(-|$)/.test(servicePort.appProtocol ?? servicePort.name ?? "");
  return serving.flatMap((backend): Cause[] => {
    const { workload, port } = backend;
    const refusal =
      isIntercepted(workload, port, index) &&
      (isPlainHttp ? "the Service declares plain HTTP there" : sidecarRefusal(workload, port, index, mesh));
    const [policy] = policiesShuttingOut(workload, port, index);
    const where = `port ${port} of ${idOf(workload)}`;
    const causes: Cause[] = [];
    if (refusal) causes.push({ ...backend, type: "sidecar", why: `a sidecar takes ${where}, and ${refusal}` });
    if (policy) {
      const why = `${idOf(policy)} isolates ${where}, and no NetworkPolicy admits another machine to it`;
      causes.push({ ...backend, type: "networkPolicy", why });
    }
    return causes;
  });
}

/** A program may listen on a port that its container does not declare, so a number in its arguments counts too. */
function mayListenOn(workload: Manifest, port: number): boolean {
  const { containers = [] } = podSpecOf(workload);
  const mention = new RegExp(`\\b${port}\\b`);
  // A container that declares no port, or only the one that `monitoring` adds, may listen on any.
  return containers.some(
    ({ ports = [], command, args, env }) =>
      ports.every(({ name }) => name?.startsWith("metrics-")) ||
      mention.test(JSON.stringify([ports, command, args, env])),
  );
}

export function describeObstacle(obstacle: Obstacle): { problem: string; fix: string } {
  const { reference, registrations, why } = obstacle;
  const others = registrations.length > 1 ? ` and ${registrations.length - 1} more` : "";
  const fix =
    obstacle.type === "service"
      ? "Correct the Service or the reference to it."
      : obstacle.type === "sidecar"
        ? `Add ${obstacle.port} to the pod's annotation ${EXCLUDED_PORTS}.`
        : `Add a NetworkPolicy for those pods that opens port ${obstacle.port}, with no \`from\` or with the API server's \`ipBlock\`.`;
  const problem = `The API server cannot reach Service/${reference.namespace}/${reference.name}, which serves ${idOf(registrations[0])}${others}: ${why}.`;
  return { problem, fix };
}
