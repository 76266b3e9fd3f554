import { once } from "node:events";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { ROOT } from "../../../stacks/local/shell";
import { eventually } from "../../rig/lab";
import { startingPoint } from "../../rig/world";
import { curlIn, redirectOf } from "../../support/curl";
import { startFront } from "../../support/front";
import { moveTo } from "../../support/moves";
import { core, namespace } from "../../support/objects";
import { issuerAt, startPebble } from "../../support/pebble";
import { lab, meshWith, provided } from "./shared";

/** Pods find this name as the Service `ml` of the namespace `example`, which so plays the public DNS record. */
const HOST = "ml.example";
const APP = `https://${HOST}/kserve-endpoints/`;
const [FRONT, GATEWAY] = ["traefik -n front", "istio-ingressgateway -n istio-system"];

const providers: number[] = [];
let starting: Promise<string> | undefined;
afterAll(() => providers.splice(0).forEach((pid) => process.kill(pid)));

/** Starts a provider that names groups only at its UserInfo endpoint, and returns its issuer. */
async function startProvider() {
  const [{ status }] = await lab.list("nodes");
  const command = [process.execPath, join(ROOT, "test/support/userinfo-provider.js"), status.addresses[0].address, "0"];
  // The shell first prints its own id, which the provider then takes over.
  const started = lab.inside(["sh", "-c", 'echo $$; exec "$@"', "sh", ...command]);
  while (!started.text.stdout.includes("http")) await once(started.child.stdout, "data");
  const [pid, issuer] = started.text.stdout.split("\n");
  providers.push(Number(pid));
  return issuer;
}

/** The provider ends with this file, so it is no part of a starting point, which a kept world remembers. */
const ownIssuer = () => (starting ??= startProvider());

const served = startingPoint(async () => {
  await lab.from(provided);
  const [pebble] = await Promise.all([startPebble(lab), startFront(lab)]);
  return { pebble };
});

async function stackOf({ gateway, ...rest }) {
  const issuer = await ownIssuer();
  const oauth2Proxy = { oidc: { issuer, clientId: "kubeflow", clientSecret: "shared" }, allowedGroups: ["ml"] };
  return meshWith({ oauth2Proxy }, { gateway: { hostname: HOST, ...gateway }, ...rest });
}

function pointHostAt(service) {
  const spec = { type: "ExternalName", externalName: `${service.replace(" -n ", ".")}.svc.cluster.local` };
  return lab.apply([namespace("example"), core("Service", "example/ml", { spec })]);
}

const validations = async () =>
  (await lab.kubectl("logs deployment/pebble -n acme")).split("set VALID by completed challenge").length - 1;

/** Installs a stack that people reach at `service`, and counts the challenges that Pebble validated before the run ended. */
async function install(service, settings) {
  await pointHostAt(service);
  const [since, before] = [lab.mark(), await validations()];
  const { output } = await lab.up(await stackOf(settings));
  return { service, settings, output, validated: (await validations()) - before, failedWrites: since.failedWrites() };
}

const behindFront = startingPoint(async () => {
  const { pebble } = await lab.from(served);
  const overlays = { issuer: { objects: [issuerAt(pebble, "declared", { ingressClassName: "traefik" })] } };
  const gateway = { front: { ingress: { className: "traefik" } }, tls: { issuer: { name: "declared" } } };
  return install(FRONT, { gateway, overlays });
});

const onGateway = startingPoint(async () => {
  // The cluster can have an issuer only once it has cert-manager.
  await lab.from(behindFront);
  const { pebble } = await lab.from(served);
  await lab.apply(issuerAt(pebble, "present", {}));
  return install(GATEWAY, { gateway: { tls: { issuer: { name: "present" } } } });
});

/** Returns to the install of a point, with a browser that trusts only Pebble's CA. */
async function browserAt(point) {
  const installed = await lab.from(point);
  const { pebble } = await lab.from(served);
  const issuer = await ownIssuer();
  await pointHostAt(installed.service);
  await moveTo(lab, await stackOf(installed.settings));
  const { host } = new URL(issuer);
  const { send } = await curlIn(lab, { [HOST]: installed.service }, ["--connect-to", `${host}:${host}`]);
  const visit = (url, ...args) => send(url, "--no-insecure", "--cacert", pebble.root, ...args);
  const logIn = async (user) => {
    const atProvider = await redirectOf(visit, `https://${HOST}/oauth2/start?rd=/kserve-endpoints/`);
    return visit(`${atProvider}&user=${user}`, "--location");
  };
  await eventually("the certificate to be served", async () => (await visit(APP)).status === 403, 60);
  return { ...installed, issuer, visit, logIn };
}

async function expectIssued({ validated, failedWrites, visit, logIn }, certificate) {
  expect({ validated, failedWrites }).toEqual({ validated: 1, failedWrites: [] });
  expect(await logIn("member")).toMatchObject({ status: 200, url: APP });
  expect((await lab.get(`certificate ${certificate} -n istio-system`)).spec.dnsNames).toEqual([HOST]);
  // A model's name is not certified, and still leads to the gateway from the Host header.
  expect((await visit(APP, "--head", "--header", `Host: model.${HOST}`)).text).toContain("server: istio-envoy");
}

test("Pebble issues the certificate of an Ingress by HTTP-01, for an issuer under `overlays`", async () =>
  expectIssued(await browserAt(behindFront), "kubeflow-front-tls"));

describe("with no front", () => {
  test("Pebble issues the certificate of the gateway's own pods, for an issuer that the cluster has", async () => {
    const browser = await browserAt(onGateway);
    expect(browser.output).toContain("the ClusterIssuer present has no DNS-01 solver");
    await expectIssued(browser, "kubeflow-gateway-tls");
    expect(await redirectOf(browser.visit, `http://${HOST}/oauth2/start`)).toBe(`https://${HOST}/oauth2/start`);
  });

  test("groups that only UserInfo names let no outsider in, and the refusal says why", async () => {
    const { issuer, visit, logIn } = await browserAt(onGateway);
    expect(await logIn("outsider")).toMatchObject({ status: 403, text: expect.stringContaining("allowedGroups") });
    const { id_token } = JSON.parse((await visit(`${issuer}/token`, "--data", "code=outsider")).text);
    const token = ["--header", `Authorization: Bearer ${id_token}`];
    const claimed = [...token, "--header", "x-auth-request-email: member@example.com"];
    expect(await visit(APP, ...token)).toMatchObject({ status: 403, text: "RBAC: access denied" });
    expect((await visit(APP, ...claimed)).status).toBe(403);
    expect(await visit(`https://${HOST}/ping`, ...claimed)).toMatchObject({ status: 403, text: "RBAC: access denied" });
  });
});
