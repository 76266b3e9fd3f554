import { join } from "node:path";
import { onTestFinished } from "vitest";
import { build, BUILT } from "../../stacks/local/tools";
import { eventually } from "../rig/lab";
import { folderOf, freePort, run } from "./run";

const typed = (type, config = {}) => ({ "@type": `type.googleapis.com/envoy.extensions.filters.${type}`, ...config });
const at = (port) => ({ socket_address: { address: "127.0.0.1", port_value: Number(port) } });

/** Runs a real Envoy on loopback until the test ends, and gives its address. `backends` are URLs by the names of clusters. */
export async function envoy(filters, route_config, backends: Record<string, string>, env = {}) {
  build(["envoy"]);
  const manager = typed("network.http_connection_manager.v3.HttpConnectionManager", {
    stat_prefix: "test",
    route_config,
    http_filters: [...filters, { name: "router", typed_config: typed("http.router.v3.Router") }],
  });
  const port = await freePort();
  const static_resources = {
    listeners: [{ address: at(port), filter_chains: [{ filters: [{ name: "http", typed_config: manager }] }] }],
    clusters: Object.entries(backends).map(([name, url]) => {
      const endpoints = [{ lb_endpoints: [{ endpoint: { address: at(new URL(url).port) } }] }];
      return { name, load_assignment: { cluster_name: name, endpoints } };
    }),
  };
  const { child } = run([join(BUILT, "envoy"), "-c", "envoy.json", "--concurrency", "1", "--disable-hot-restart"], {
    cwd: folderOf({ "envoy.json": { static_resources } }),
    env,
  });
  onTestFinished(() => void child.kill());
  const origin = `http://127.0.0.1:${port}`;
  await eventually("Envoy", () => fetch(origin).catch(() => undefined));
  return origin;
}
