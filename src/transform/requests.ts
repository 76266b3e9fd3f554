import { containersOf, type Manifest, podSpecOf } from "../manifest";

const DEFAULTS = { cpu: "50m", memory: "128Mi" };

/**
 * Gives requests to containers that have none, since those are evicted first. One that has a limit requests that limit,
 * which is the API server's default too.
 */
export function addRequests(objects: readonly Manifest[]): void {
  for (const container of objects.flatMap((object) => containersOf(podSpecOf(object)))) {
    const { requests, limits } = container.resources ?? {};
    const amounts = Object.entries(DEFAULTS).map(([name, amount]) => [name, limits?.[name] ?? amount]);
    container.resources = { ...container.resources, requests: { ...Object.fromEntries(amounts), ...requests } };
  }
}
