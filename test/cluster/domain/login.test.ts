import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CONTROLLERS, eventually, Lab } from "../../rig/lab";
import { core, object } from "../../support/objects";
import { PODS } from "../../support/pods";
import { writeFiles } from "../../support/run";
import { only } from "../../support/upstream";

const STEPS = ["--only", "no-token,wrong-password,login"];
const ALL_PASSED = { "no-token": "passed", "wrong-password": "passed", login: "passed" };
const edge = { name: "edge", namespace: "entrance" };
const stackOf = (gateway) => ({
  components: only({
    certManager: true,
    istio: true,
    gateway: true,
    dex: { users: [{ email: "ada@example.com" }] },
    oauth2Proxy: true,
    kserve: true,
  }),
  clusterDomain: "corp.internal",
  gateway,
});
let lab: Lab;

beforeAll(async () => {
  lab = await Lab.start(["cert-manager", ...CONTROLLERS.login], { clusterDomain: "corp.internal" });
});
afterAll(() => lab?.stop());

async function expectLogin(gateway) {
  await lab.up(stackOf(gateway));
  expect((await lab.verify(STEPS)).steps).toEqual(ALL_PASSED);
  expect(lab.failedWrites()).toEqual([]);
}

/** A file with the CA of the gateway's certificate. */
async function authority() {
  writeFiles(lab.folder, { "ca.crt": atob((await lab.get("secret edge-tls -n istio-system")).data["ca.crt"]) });
  return join(lab.folder, "ca.crt");
}

test("a user logs in with a custom gateway and cluster domain", () => expectLogin(edge));

test("and with a host name and TLS", () =>
  expectLogin({ ...edge, hostname: "ml.example.com", tls: { issuer: { name: "kubeflow-self-signing-issuer" } } }));

test("with --url the gateway's certificate must be trusted", async () => {
  const { spec } = await lab.get("service istio-ingressgateway -n istio-system");
  const args = [...STEPS, "--url", `https://${spec.clusterIP}`];
  const env = { NO_PROXY: "*" };
  expect((await lab.verify(args, env)).steps.login).toMatch(/^failed: .*self.signed certificate/);
  expect((await lab.verify(args, { ...env, NODE_EXTRA_CA_CERTS: await authority() })).steps).toEqual(ALL_PASSED);
});

/** The status and the redirect of a request over plain HTTP with no login. */
async function plainGet(address, host, path) {
  const format = "%{http_code} %{redirect_url}";
  const args = ["--silent", "--noproxy", "*", "--output", "/dev/null", "--write-out", format];
  return (await lab.inside(["curl", ...args, "--header", `Host: ${host}`, `http://${address}${path}`])).stdout.trim();
}

test("an ACME challenge reaches its solver with no login, and any other path is sent to HTTPS", async () => {
  const { spec } = await lab.get("service istio-ingressgateway -n istio-system");
  const containers = [{ name: "main", image: "example.com/main:1", ports: [{ containerPort: 8089 }] }];
  const labels = { "acme.cert-manager.io/http01-solver": "true", "sidecar.istio.io/inject": "false" };
  const solver = { ...PODS[0][2], containers: [{ ...PODS[0][2].containers[0], ...containers[0] }] };
  await lab.apply(core("Pod", "istio-system/solver", { metadata: { labels }, spec: solver }));
  const get = (path) => plainGet(spec.clusterIP, "ml.example.com", path);
  await eventually("the solver's answer", async () => (await get("/.well-known/acme-challenge/token")) === "200", 60);
  expect(await get("/dex/auth")).toBe("301 https://ml.example.com/dex/auth");
  expect(await get("/.well-known/acme-challenge/../../kserve-endpoints/")).not.toMatch(/^200/);
});

test("and on a node port, which the redirect names", async () => {
  const tls = { issuer: { name: "kubeflow-self-signing-issuer" } };
  await expectLogin({ ...edge, hostname: "ml.example.com:31443", serviceType: "NodePort", tls });
  const { spec } = await lab.get("service istio-ingressgateway -n istio-system");
  expect(await plainGet(spec.clusterIP, "ml.example.com", "/dex/")).toBe("301 https://ml.example.com:31443/dex/");
  const [node] = await lab.list("nodes");
  const args = [...STEPS, "--url", `https://${node.status.addresses[0].address}:31443`];
  expect((await lab.verify(args, { NO_PROXY: "*", NODE_EXTRA_CA_CERTS: await authority() })).steps).toEqual(ALL_PASSED);
});

test("and at an IP address", () =>
  expectLogin({ ...edge, hostname: "192.0.2.7:8443", tls: { issuer: { name: "kubeflow-self-signing-issuer" } } }));

test("where a route for every host, as the volume browser's is, answers too", async () => {
  const http = [{ match: [{ uri: { prefix: "/any/" } }], directResponse: { status: 418 } }];
  const spec = { hosts: ["*"], gateways: ["entrance/edge"], http };
  await lab.apply(object("networking.istio.io/v1", "VirtualService", "kubeflow/any-host", { spec }));
  const dump =
    "exec -n istio-system deployment/istio-ingressgateway -- curl --silent localhost:15000/config_dump?resource=dynamic_route_configs";
  const pathsAt = async (host) =>
    JSON.parse(await lab.kubectl(dump))
      .configs.filter(({ route_config }) => route_config.name.startsWith("https"))
      .flatMap(({ route_config }) => route_config.virtual_hosts)
      .filter(({ domains }) => domains.includes(host))
      .flatMap(({ routes }) => routes.map(({ match }) => match.prefix));
  await eventually("the route", async () => (await pathsAt("192.0.2.7")).includes("/any/"), 30);
  expect(await pathsAt("192.0.2.7")).toContain("/dex/");
});

test("and where TLS ends in front of the gateway", () =>
  expectLogin({ ...edge, hostname: "ml.example.com", tls: { external: true } }));

test("and behind a load balancer that ends TLS, which publishes one port", async () => {
  const service = "service istio-ingressgateway -n istio-system";
  // The sandbox has no load balancer to give the Service the address that the run waits for.
  const status = JSON.stringify({ status: { loadBalancer: { ingress: [{ ip: "192.0.2.8" }] } } });
  const assign = async () => {
    await eventually("the Service", async () => (await lab.get(service)).spec.type === "LoadBalancer");
    await lab.kubectl(["patch", ...service.split(" "), "--subresource=status", "-p", status]);
  };
  const gateway = { ...edge, hostname: "ml.example.com", tls: { external: true }, serviceType: "LoadBalancer" };
  await Promise.all([assign(), expectLogin(gateway)]);
  const { ports, clusterIP } = (await lab.get(service)).spec;
  expect(ports.map(({ port }) => port)).toEqual([443]);
  expect(await plainGet(`${clusterIP}:443`, "ml.example.com", "/dex/keys")).toBe("200");
});

test("and with a host name over plain HTTP", () => expectLogin({ ...edge, hostname: "http://ml.example.com" }));
