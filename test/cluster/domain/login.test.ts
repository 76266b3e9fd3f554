import { join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { eventually } from "../../rig/lab";
import { labIn, startingPoint } from "../../rig/world";
import { moveTo } from "../../support/moves";
import { core, object } from "../../support/objects";
import { PODS } from "../../support/pods";
import { writeFiles } from "../../support/run";
import { only } from "../../support/upstream";

const STEPS = ["--only", "no-token,wrong-password,login"];
const ALL_PASSED = { "no-token": "passed", "wrong-password": "passed", login: "passed" };
const SERVICE = "service istio-ingressgateway -n istio-system";
const SELF_SIGNED = { issuer: { name: "kubeflow-self-signing-issuer" } };
const lab = labIn("domain");

/** The tests move one install from address to address. */
const shared = startingPoint(() => lab.from());
beforeEach(async () => void (await lab.from(shared)));

const publishAt = (gateway) =>
  moveTo(lab, {
    crdDescriptions: false,
    components: only({
      ...{ certManager: true, istio: true, gateway: true, oauth2Proxy: true },
      dex: { users: [{ email: "ada@example.com" }] },
      kserve: { runtimes: ["kserve-sklearnserver"] },
    }),
    clusterDomain: "corp.internal",
    gateway: { name: "edge", namespace: "entrance", ...gateway },
  });

async function expectLogin(gateway) {
  await publishAt(gateway);
  const result = await lab.verify(STEPS);
  expect(result.steps).toEqual(ALL_PASSED);
  return result;
}

/** The status and the redirect of a request to the gateway's Service over plain HTTP, with no login. */
async function plainGet(path, port = 80) {
  const { clusterIP } = (await lab.get(SERVICE)).spec;
  const format = "%{http_code} %{redirect_url}";
  const args = ["--silent", "--path-as-is", "--noproxy", "*", "--output", "/dev/null", "--write-out", format];
  const url = `http://${clusterIP}:${port}${path}`;
  return (await lab.inside(["curl", ...args, "--header", "Host: ml.example.com", url])).stdout.trim();
}

test("a user logs in with a custom gateway and cluster domain, and verify does not print the password", async () => {
  const { status, output } = await expectLogin({});
  expect(status).toBe(0);
  expect(output).not.toContain((await lab.outputs()).password);
});

describe("with a host name and TLS, on a node port", () => {
  const gateway = { hostname: "ml.example.com:31443", serviceType: "NodePort", tls: SELF_SIGNED };

  test("a user logs in, and with --url the gateway's certificate must be trusted", async () => {
    await expectLogin(gateway);
    const [node] = await lab.list("nodes");
    const args = [...STEPS, "--url", `https://${node.status.addresses[0].address}:31443`];
    const env = { NO_PROXY: "*" };
    expect((await lab.verify(args, env)).steps.login).toMatch(/^failed: .*self.signed certificate/);
    writeFiles(lab.folder, { "ca.crt": atob((await lab.get("secret edge-tls -n istio-system")).data["ca.crt"]) });
    const trusting = { ...env, NODE_EXTRA_CA_CERTS: join(lab.folder, "ca.crt") };
    expect((await lab.verify(args, trusting)).steps).toEqual(ALL_PASSED);
  });

  test("an ACME challenge reaches its solver with no login, and any other path is sent to that port", async (context) => {
    await publishAt(gateway);
    const labels = { "acme.cert-manager.io/http01-solver": "true", "sidecar.istio.io/inject": "false" };
    const [, , restricted] = PODS[0];
    const spec = { ...restricted, containers: [{ ...restricted.containers[0], ports: [{ containerPort: 8089 }] }] };
    await lab.apply(core("Pod", "istio-system/solver", { metadata: { labels }, spec }));
    context.onTestFinished(() => lab.kubectl("delete pod solver -n istio-system --now --wait=false"));
    const challenge = "/.well-known/acme-challenge";
    await eventually("the solver's answer", async () => (await plainGet(`${challenge}/token`)) === "200", 60);
    expect(await plainGet("/dex/auth")).toBe("301 https://ml.example.com:31443/dex/auth");
    expect(await plainGet(`${challenge}/../../kserve-endpoints/`)).not.toMatch(/^200/);
  });
});

test("a user logs in at an IP address, where a route for every host, as the volume browser's is, answers too", async (context) => {
  await expectLogin({ hostname: "192.0.2.7:8443", tls: SELF_SIGNED });
  const http = [{ match: [{ uri: { prefix: "/any/" } }], directResponse: { status: 418 } }];
  const spec = { hosts: ["*"], gateways: ["entrance/edge"], http };
  await lab.apply(object("networking.istio.io/v1", "VirtualService", "kubeflow/any-host", { spec }));
  context.onTestFinished(() => lab.kubectl("delete virtualservice any-host -n kubeflow"));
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

describe("where TLS ends in front of the gateway", () => {
  const gateway = { hostname: "ml.example.com", tls: { external: true } };

  test("a user logs in", () => expectLogin(gateway));

  test("a user logs in behind a load balancer, which publishes one port", async () => {
    // The sandbox has no load balancer to give the Service the address that the run waits for.
    const status = JSON.stringify({ status: { loadBalancer: { ingress: [{ ip: "192.0.2.8" }] } } });
    const assign = async () => {
      await eventually("the Service", async () => (await lab.get(SERVICE))?.spec.type === "LoadBalancer", 300);
      await lab.kubectl(["patch", ...SERVICE.split(" "), "--subresource=status", "-p", status]);
    };
    await Promise.all([assign(), expectLogin({ ...gateway, serviceType: "LoadBalancer" })]);
    expect((await lab.get(SERVICE)).spec.ports.map(({ port }) => port)).toEqual([443]);
    expect(await plainGet("/dex/keys", 443)).toBe("200");
  });
});

test("a user logs in with a host name over plain HTTP", () => expectLogin({ hostname: "http://ml.example.com" }));
