import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CONTROLLERS, Lab } from "../../support/lab";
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
    tensorboards: true,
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

test("a user logs in with a custom gateway and cluster domain", () => expectLogin(edge));

test("and with a host name and TLS", () =>
  expectLogin({ ...edge, hostname: "ml.example.com", tls: { issuer: { name: "kubeflow-self-signing-issuer" } } }));

test("with --url the gateway's certificate must be trusted", async () => {
  const { spec } = await lab.get("service istio-ingressgateway -n istio-system");
  const args = [...STEPS, "--url", `https://${spec.clusterIP}`];
  const env = { NO_PROXY: "*" };
  expect((await lab.verify(args, env)).steps.login).toMatch(/^failed: .*self.signed certificate/);
  writeFiles(lab.folder, { "ca.crt": atob((await lab.get("secret edge-tls -n istio-system")).data["ca.crt"]) });
  expect((await lab.verify(args, { ...env, NODE_EXTRA_CA_CERTS: join(lab.folder, "ca.crt") })).steps).toEqual(
    ALL_PASSED,
  );
});

test("and where TLS ends in front of the gateway", () =>
  expectLogin({ ...edge, hostname: "ml.example.com", tls: { external: true } }));

test("and with a host name over plain HTTP", () => expectLogin({ ...edge, hostname: "ml.example.com" }));
