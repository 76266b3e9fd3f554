// The platform in a mesh of somebody else's. Its login is then in policies that the mesh's owner applies, which name its host.
import { expect, test } from "vitest";
import { eventually } from "../../rig/lab";
import { startingPoint, step } from "../../rig/world";
import { installByLoop, MESH } from "../../support/by-kubectl";
import { curlIn, loggedIn, staticUsers } from "../../support/curl";
import { object } from "../../support/objects";
import { succeed } from "../../support/run";
import { only, RELEASE } from "../../support/upstream";
import { lab } from "./shared";

const [OLD, NEW] = ["http://old.example.com", "http://new.example.com"];
const PAGE = "This is a stand-in for katib-ui";

const existing = { existing: {} };
const stackAt = (hostname, more = {}) => ({
  ...RELEASE,
  crdDescriptions: false,
  gateway: { hostname },
  components: only({
    ...{ certManager: existing, istio: existing, gateway: true, knative: true, katib: true },
    ...{ oauth2Proxy: true, dex: { users: staticUsers("ada") } },
  }),
  ...more,
});

/** Installs cert-manager and Istio as somebody else would have. */
async function installStockMesh() {
  await installByLoop(lab, MESH, (document) => !/^ {2}namespace: kubeflow$|^kind: ClusterIssuer$/m.test(document));
  // Istio as its own chart installs it gives sidecars no seccomp profile, and many of its owners demand mutual TLS.
  const values = JSON.parse((await lab.get("configmap istio-sidecar-injector -n istio-system")).data.values);
  delete values.global.proxy.seccompProfile;
  const patch = JSON.stringify({ data: { values: JSON.stringify(values) } });
  await lab.kubectl(["patch", "configmap", "istio-sidecar-injector", "-n", "istio-system", "-p", patch]);
  await lab.apply(
    object("security.istio.io/v1", "PeerAuthentication", "istio-system/strict", { spec: { mtls: { mode: "STRICT" } } }),
  );
}

async function applyAsOwner(origin) {
  const { host } = new URL(origin);
  lab.configure(stackAt(origin));
  await succeed(lab.command("render", "--out", host));
  await lab.kubectl(`apply --server-side -f ${host}/mesh-owner/policies.yaml`);
}

const installed = startingPoint(async () => {
  await lab.from();
  await installStockMesh();
  await applyAsOwner(OLD);
  await lab.up(stackAt(OLD));
  return { failedWrites: lab.failedWrites() };
});

test("pods that set seccomp on their containers only are admitted with a stock sidecar", async () => {
  expect((await lab.from(installed)).failedWrites).toEqual([]);
  const [{ spec }] = await lab.list("pods -n kubeflow -l katib.kubeflow.org/component=ui");
  const sidecar = spec.initContainers.find(({ name }) => name === "istio-proxy");
  expect(sidecar.securityContext).not.toHaveProperty("seccompProfile");
});

test("a new hostname is refused until the owner's policies guard it, because it would have no login", async () => {
  await lab.from(installed);
  const since = lab.mark();
  const { send } = await curlIn(lab);
  const strangerAt = (origin) => send(`${origin}/katib/`);
  const untilRefusedAt = (origin) =>
    eventually(`the login at ${origin}`, async () => /Sign in|client_id/.test((await strangerAt(origin)).text), 60);
  const untilServed = (whom, request) =>
    eventually(`${whom} to get the page`, async () => (await request()).text.includes(PAGE), 90);
  await untilRefusedAt(OLD);

  await step("the run is refused before any write", async () => {
    const { output } = await lab.tryUp(stackAt(NEW));
    expect(output).toMatch(/would require no login, because the cluster's AuthorizationPolicy\S+ differs at \S+hosts/);
    expect(since.writes()).toEqual([]);
    expect((await strangerAt(NEW)).status).toBe(404);
  });

  await step("without that check, a stranger gets the page", async () => {
    await lab.up(stackAt(NEW, { allowUnsafe: ["noLogin"] }));
    await untilServed("a stranger", () => strangerAt(NEW));
  });

  await step("with the owner's new policies the run passes, and only a user gets the page", async () => {
    await applyAsOwner(NEW);
    await lab.up(stackAt(NEW));
    await untilRefusedAt(NEW);
    await untilServed("a user", async () => (await loggedIn(lab, NEW, "ada"))("/katib/"));
    expect((await strangerAt(OLD)).status).toBe(404);
  });
  expect(since.failedWrites()).toEqual([]);
});
