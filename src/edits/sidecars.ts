import { annotate, groupBy, type Manifest, podSpecOf, unique } from "../manifest";
import type { Owned } from "../plan/model";
import type { ObjectIndex } from "../plan/object-index";
import { openPorts } from "../transform/network-policy";
import { podSecurityViolations } from "../validate/pod-security";
import { obstaclesTo } from "../validate/reachability";
import { EXCLUDED_PORTS, listedPorts, type Mesh } from "../validate/sidecar";

/**
 * Lets the API server through to each backend among `entries` that a sidecar or a network policy would hide from it.
 * Pod templates are changed in place, and the network policies to add are returned.
 */
export function openWebhookPorts(entries: readonly Owned[], index: ObjectIndex, mesh: Mesh): Owned[] {
  const objects = new Set(entries.map(({ object }) => object));
  const obstacles = obstaclesTo([...objects], index, mesh).flatMap((obstacle) =>
    obstacle.type !== "service" && objects.has(obstacle.workload) ? [obstacle] : [],
  );
  for (const { workload, port } of obstacles.filter(({ type }) => type === "sidecar")) excludePort(workload, port);
  const isolated = obstacles.filter(({ type }) => type === "networkPolicy");
  return [...groupBy(isolated, ({ reference }) => `${reference.namespace}/${reference.name}`).values()].map((group) => {
    const [{ service, workload }] = group;
    const ports = group.map(({ port }) => port);
    const object = openPorts(`allow-apiserver-to-${service.metadata.name}`, service, ports);
    return { component: index.ownerOf(workload).component, object };
  });
}

/** Lets connections to a port pass by the sidecar. */
export function excludePort(workload: Manifest, port: number): void {
  const ports = unique([...(listedPorts(workload, EXCLUDED_PORTS) ?? []), String(port)]);
  annotate(workload.spec.template, { [EXCLUDED_PORTS]: ports.join(",") });
}

/** Pod Security refuses a sidecar that has no seccomp profile, so the pod is given one for the sidecar to inherit. */
export function coverSidecars(entries: readonly Owned[], index: ObjectIndex): void {
  const objects = entries.map(({ object }) => object);
  for (const { workload } of podSecurityViolations(objects, index)) {
    const spec = podSpecOf(workload);
    spec.securityContext = { seccompProfile: { type: "RuntimeDefault" }, ...spec.securityContext };
  }
}
