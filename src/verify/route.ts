import { Agent, ProxyAgent } from "undici";
import type { Cluster } from "../cluster/cluster";
import { forwardPort } from "../cluster/port-forward";
import { proxyFor } from "../cluster/proxy";
import { messageOf } from "../errors";
import type { Route } from "./browser";
import type { Frontend } from "./step";

/** Reaches the gateway at `url`, or else through a port forward to one of its pods. */
export async function openRoute(cluster: Cluster, gateway: Frontend["gateway"], url: URL | undefined): Promise<Route> {
  const { namespace, service, scheme, endsTls, publicUrl } = gateway;
  if (url) {
    const proxy = proxyFor(url.href);
    const dispatcher = proxy ? new ProxyAgent(proxy) : new Agent();
    return { origin: new URL(publicUrl ?? url), address: url, dispatcher, close: () => dispatcher.destroy() };
  }
  const forward = await forwardPort(cluster, namespace, service, endsTls ? 443 : 80).catch((error: unknown) => {
    throw new Error(`${messageOf(error)} Pass --url to go without one.`);
  });
  // The API server has already vouched for the far end, so the gateway's certificate need not be trusted here too.
  const dispatcher = new Agent({ connect: { rejectUnauthorized: false } });
  return {
    origin: new URL(publicUrl ?? `${scheme}://localhost:${forward.port}`),
    address: new URL(`${endsTls ? "https" : "http"}://127.0.0.1:${forward.port}`),
    dispatcher,
    close: () => dispatcher.destroy().then(forward.close),
  };
}
