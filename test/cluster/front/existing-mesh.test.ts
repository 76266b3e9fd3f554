// In a mesh of somebody else's, the login is in policies that its owner applies, and they name the platform's host.
import { expect, test } from "vitest";
import { eventually } from "../../rig/lab";
import { labIn, step } from "../../rig/world";
import { webApp } from "../../support/apps";
import { installByLoop, MESH } from "../../support/by-kubectl";
import { curlIn, loggedIn, staticUsers } from "../../support/curl";
import { succeed } from "../../support/run";
import { only, RELEASE } from "../../support/upstream";

const lab = labIn("front");
const [OLD, NEW] = ["http://old.example.com", "http://new.example.com"];
const PAGE = "Only for people who have logged in";

const server = {
  name: "main",
  image: "node:22",
  command: ["node", "-e", `http.createServer((_, response) => response.end("${PAGE}")).listen(5000)`],
};
const stackAt = (hostname, more = {}) => ({
  ...RELEASE,
  crdDescriptions: false,
  gateway: { hostname },
  apps: { notes: { service: "notes", port: 5000, namespace: "notes", selector: { app: "notes" } } },
  components: only({ istio: { existing: {} }, gateway: true, oauth2Proxy: true, dex: { users: staticUsers("ada") } }),
  ...more,
});

async function applyAsOwner(origin) {
  const { host } = new URL(origin);
  lab.configure(stackAt(origin));
  await succeed(lab.command("render", "--out", host));
  await lab.kubectl(`apply --server-side -f ${host}/mesh-owner/policies.yaml`);
}

test("a new hostname is refused until the owner's policies guard it, because it would have no login", async () => {
  await lab.from();
  await step("the mesh is there, and the platform is installed in it", async () => {
    await lab.apply(webApp("notes", "notes", { containers: [server], terminationGracePeriodSeconds: 1 }));
    const istio = MESH.filter((overlay) => overlay.includes("/istio/"));
    await installByLoop(lab, istio, (document) => !/^ {2}namespace: kubeflow$/m.test(document));
    await applyAsOwner(OLD);
    await lab.up(stackAt(OLD));
  });
  const { send } = await curlIn(lab);
  const strangerAt = (origin) => send(`${origin}/notes/`);
  const untilRefusedAt = (origin) =>
    eventually(`the login at ${origin}`, async () => /Sign in|client_id/.test((await strangerAt(origin)).text), 60);
  await untilRefusedAt(OLD);

  await step("the run is refused before any write", async () => {
    const since = lab.mark();
    const { output } = await lab.tryUp(stackAt(NEW));
    expect(output).toMatch(/would require no login, because the cluster's AuthorizationPolicy\S+ differs at \S+hosts/);
    expect(since.writes()).toEqual([]);
    expect((await strangerAt(NEW)).status).toBe(404);
  });

  await step("without that check, a stranger gets the page", async () => {
    await lab.up(stackAt(NEW, { allowUnsafe: ["noLogin"] }));
    await eventually("the page", async () => (await strangerAt(NEW)).text === PAGE, 60);
  });

  await step("with the owner's new policies the run passes, and only a user gets the page", async () => {
    await applyAsOwner(NEW);
    await lab.up(stackAt(NEW));
    await untilRefusedAt(NEW);
    await eventually("a login", async () => (await (await loggedIn(lab, NEW, "ada"))("/notes/")).text === PAGE, 90);
    expect((await strangerAt(OLD)).status).toBe(404);
    expect(lab.failedWrites()).toEqual([]);
  });
});
