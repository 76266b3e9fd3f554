import { once } from "node:events";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ROOT } from "../../../stacks/local/shell";
import { curlIn } from "../../support/curl";
import { FRONT_PROGRAMS, startFront } from "../../support/front";
import { CONTROLLERS, eventually, Lab } from "../../rig/lab";
import { core, namespace } from "../../support/objects";
import { ACME_PROGRAMS, startPebble } from "../../support/pebble";
import { only, RELEASE } from "../../support/upstream";

/** Pods find this name as the Service `ml` of the namespace `example`, which so plays the public DNS record. */
const HOST = "ml.example";
const APP = `https://${HOST}/kserve-endpoints/`;
let [lab, pebble, provider]: any[] = [];
let issuer: string;

const stackOf = (gateway, more = {}) => ({
  ...RELEASE,
  crdDescriptions: false,
  gateway: { hostname: HOST, ...gateway },
  components: only({
    ...{ certManager: true, istio: true, gateway: true, kserve: { runtimes: ["kserve-sklearnserver"] } },
    oauth2Proxy: { oidc: { issuer, clientId: "kubeflow", clientSecret: "shared" }, allowedGroups: ["ml"] },
  }),
  ...more,
});

beforeAll(async () => {
  lab = await Lab.start([...ACME_PROGRAMS, ...CONTROLLERS.login.filter((name) => name !== "dex"), ...FRONT_PROGRAMS]);
  [pebble] = await Promise.all([startPebble(lab), startFront(lab)]);
  const [{ status }] = await lab.list("nodes");
  const script = join(ROOT, "test/support/userinfo-provider.js");
  // The shell first prints its own id, which the provider then takes over.
  const started = lab.inside([
    "sh",
    "-c",
    'echo $$; exec "$@"',
    "sh",
    process.execPath,
    script,
    status.addresses[0].address,
    "0",
  ]);
  while (!started.text.stdout.includes("http")) await once(started.child.stdout, "data");
  [provider, issuer] = started.text.stdout.split("\n");
});
afterAll(() => {
  if (provider) process.kill(Number(provider));
  lab?.stop();
});

function pointHostAt(service) {
  const spec = { type: "ExternalName", externalName: `${service}.svc.cluster.local` };
  return lab.apply([namespace("example"), core("Service", "example/ml", { spec })]);
}

/** A browser that trusts only Pebble's CA. */
async function browser(service) {
  const { host } = new URL(issuer);
  const { send } = await curlIn(lab, { [HOST]: service }, ["--connect-to", `${host}:${host}`]);
  const visit = (url, ...args) => send(url, "--no-insecure", "--cacert", pebble.root, ...args);
  const logIn = async (user) => {
    const { text } = await visit(`https://${HOST}/oauth2/start?rd=/kserve-endpoints/`, "--head");
    return visit(`${/^location: (\S+)/im.exec(text)![1]}&user=${user}`, "--location");
  };
  return { visit, logIn };
}

async function expectServed(service, certificate) {
  const { visit, logIn } = await browser(service);
  await eventually("the certificate to be served", async () => (await visit(APP)).status === 403, 60);
  expect(await logIn("member")).toMatchObject({ status: 200, url: APP });
  expect((await lab.get(`certificate ${certificate} -n istio-system`)).spec.dnsNames).toEqual([HOST]);
  // A model's name is not certified, and still leads to the gateway from the Host header.
  expect((await visit(APP, "--head", "--header", `Host: model.${HOST}`)).text).toContain("server: istio-envoy");
  expect(lab.failedWrites()).toEqual([]);
}

const validations = async () =>
  (await lab.kubectl("logs deployment/pebble -n acme")).match(/set VALID by completed challenge/g)?.length;

test("Pebble issues the certificate of an Ingress by HTTP-01, for an issuer under `overlays`", async () => {
  await pointHostAt("traefik.front");
  const overlays = { issuer: { objects: [pebble.issuer("declared", { ingressClassName: "traefik" })] } };
  const gateway = { front: { ingress: { className: "traefik" } }, tls: { issuer: { name: "declared" } } };
  await lab.up(stackOf(gateway, { overlays }));
  expect(await validations()).toBe(1);
  await expectServed("traefik -n front", "kubeflow-front-tls");
});

describe("with no front", () => {
  const GATEWAY = "istio-ingressgateway -n istio-system";

  test("and that of the gateway's own pods, for an issuer that the cluster has", async () => {
    await pointHostAt("istio-ingressgateway.istio-system");
    await lab.apply(pebble.issuer("present", {}));
    const { output } = await lab.up(stackOf({ tls: { issuer: { name: "present" } } }));
    expect(output).toContain("the ClusterIssuer present has no DNS-01 solver");
    expect(await validations()).toBe(2);
    await expectServed(GATEWAY, "kubeflow-gateway-tls");
  });

  test("groups that only UserInfo names let no outsider in, and the refusal says why", async () => {
    const { visit, logIn } = await browser(GATEWAY);
    expect(await logIn("outsider")).toMatchObject({ status: 403, text: expect.stringContaining("allowedGroups") });
    const { id_token } = JSON.parse((await visit(`${issuer}/token`, "--data", "code=outsider")).text);
    const token = ["--header", `Authorization: Bearer ${id_token}`];
    const claimed = [...token, "--header", "x-auth-request-email: member@example.com"];
    expect(await visit(APP, ...token)).toMatchObject({ status: 403, text: "RBAC: access denied" });
    expect((await visit(APP, ...claimed)).status).toBe(403);
    expect(await visit(`https://${HOST}/ping`, ...claimed)).toMatchObject({ status: 403, text: "RBAC: access denied" });
  });
});
