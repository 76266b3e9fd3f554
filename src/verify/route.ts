import { Agent, ProxyAgent } from "undici";
import { entranceOf, publicUrlOf } from "../catalog/entrance";
import type { Cluster } from "../cluster/cluster";
import { forwardPort } from "../cluster/port-forward";
import { proxyFor } from "../cluster/proxy";
import type { Site } from "../config/component-schema";
import type { Route } from "./browser";

/** Reaches the gateway at `url`, or else through a port forward to one of its pods. */
export async function openRoute(cluster: Cluster, site: Site, url: URL | undefined): Promise<Route> {
  const publicUrl = publicUrlOf(site);
  if (url) {
    const proxy = proxyFor(url.href);
    const dispatcher = proxy ? new ProxyAgent(proxy) : new Agent();
    return { origin: new URL(publicUrl ?? url), address: url, dispatcher, close: () => dispatcher.destroy() };
  }
  const { ingress, address } = entranceOf(site);
  const forward = await forwardPort(cluster, ingress.namespace, ingress.service, address.endsTls ? 443 : 80);
  // The API server has already vouched for the far end, so the gateway's certificate need not be trusted here too.
  const dispatcher = new Agent({ connect: { rejectUnauthorized: false } });
  return {
    origin: new URL(publicUrl ?? `${address.scheme}://localhost:${forward.port}`),
    address: new URL(`${address.endsTls ? "https" : "http"}://127.0.0.1:${forward.port}`),
    dispatcher,
    close: () => dispatcher.destroy().then(forward.close),
  };
}
