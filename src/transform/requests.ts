import { containersOf, type Manifest, podSpecOf } from "../manifest";

const DEFAULTS = { cpu: "50m", memory: "128Mi" };

/** A container with no requests is the first to be evicted. One with a limit requests that, as the API server would have it. */
export function addRequests(objects: readonly Manifest[]): void {
  for (const container of objects.flatMap((object) => containersOf(podSpecOf(object)))) {
    const { requests, limits } = container.resources ?? {};
    const amounts = Object.entries(DEFAULTS).map(([name, amount]) => [name, limits?.[name] ?? amount]);
    container.resources = { ...container.resources, requests: { ...Object.fromEntries(amounts), ...requests } };
  }
}
