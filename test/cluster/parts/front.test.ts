import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ROOT } from "../../../stacks/local/shell";
import { suppliedFolder } from "../../../stacks/local/supplied";
import { webApp } from "../../support/apps";
import { curlIn, email, loggedIn, staticUsers } from "../../support/curl";
import { CLOSED, FRONT_PROGRAMS, HOST, OPEN, startFront } from "../../support/front";
import { CONTROLLERS, eventually, Lab } from "../../rig/lab";
import { core, object } from "../../support/objects";
import { folderOf } from "../../support/run";
import { lackingOf, onRealPrograms } from "../../support/supplied";
import { only, RELEASE } from "../../support/upstream";

const MISSING = lackingOf(
  "notebook-controller",
  "jupyter-scipy",
  "kserve-controller",
  "kserve-storage-initializer",
  "sklearnserver",
  "mlflow",
);
const ORIGIN = `https://${HOST}`;
const NOTEBOOK = "/notebook/team/lab/api";
const UPLOAD_BYTES = 50_000_000;

const mlflow = {
  name: "mlflow",
  image: "ghcr.io/mlflow/mlflow",
  command: ["mlflow", "server", "--host=0.0.0.0", "--workers=1", `--allowed-hosts=${HOST}`],
  readinessProbe: { httpGet: { path: "/health", port: 5000 }, timeoutSeconds: 10 },
};
const platform = (gateway, more = {}) => ({
  ...RELEASE,
  crdDescriptions: false,
  gateway: { hostname: HOST, tls: { external: true }, ...gateway },
  apps: { mlflow: { service: "server", port: 5000, namespace: "tracking" } },
  components: only({
    ...{ certManager: true, istio: true, gateway: true, oauth2Proxy: true, notebooks: true },
    dex: { users: staticUsers("ada") },
    kserve: { runtimes: ["kserve-sklearnserver"] },
    profiles: { profiles: [{ name: "team", owner: email("ada") }] },
  }),
  ...more,
});

describe.skipIf(MISSING.length > 0)(onRealPrograms("the platform behind Traefik", MISSING), () => {
  let lab: Lab;
  let front;
  afterAll(() => lab?.stop());
  beforeAll(async () => {
    lab = await Lab.start(["cert-manager", ...CONTROLLERS.login, ...FRONT_PROGRAMS], { supplied: suppliedFolder() });
    front = await startFront(lab);
    // The Service is not named after its pods' label, so the policies are right only if its selector was read.
    const [home, service, pods] = webApp("mlflow", "tracking", { containers: [mlflow] });
    await lab.apply([home, { ...service, metadata: { ...service.metadata, name: "server" } }, pods]);
  });

  const logIn = () => loggedIn(lab, ORIGIN, "ada", front.services);

  function worksThroughIt() {
    test("a user logs in, and a notebook answers over its WebSocket and takes a large upload", async () => {
      const spec = { template: { spec: { containers: [{ name: "lab", image: "jupyter-scipy" }] } } };
      await lab.apply(object("kubeflow.org/v1", "Notebook", "team/lab", { spec }));
      const send = await logIn();
      await eventually("Jupyter", async () => (await send(`${NOTEBOOK}/status`)).text.includes('"started"'), 300);
      const write = (path, ...args) => send(NOTEBOOK + path, "--cookie", "_xsrf=a", "-H", "x-xsrftoken: a", ...args);
      const { id } = JSON.parse((await write("/kernels", "--data", "{}")).text);
      const cookies = [...readFileSync(send.jar, "utf8").matchAll(/\t(oauth2\S+)\t(\S+)$/gm)];
      const ask = (cookie) =>
        lab.inside(
          [
            ...[process.execPath, join(ROOT, "test/support/kernel-client.js")],
            ...[`wss://${HOST}${NOTEBOOK}/kernels/${id}/channels`, front.address, cookie, "6 * 7"],
          ],
          { env: { NODE_EXTRA_CA_CERTS: front.ca.file } },
        );
      expect((await ask(cookies.map(([, name, value]) => `${name}=${value}`).join("; "))).stdout).toBe("42\n");
      expect(await ask("a=b")).toMatchObject({ status: 1, stdout: "" });

      const folder = folderOf({
        body: JSON.stringify({ type: "file", format: "text", content: "a".repeat(UPLOAD_BYTES) }),
      });
      const saved = await write("/contents/large.txt", "--upload-file", join(folder, "body"));
      expect(JSON.parse(saved.text).size).toBe(UPLOAD_BYTES);
    });

    test("verify passes through it, with a prediction at the address that the model reports", async () => {
      const steps = ["no-token", "wrong-password", "model", "apps"];
      const results = await front.verify(steps.join(), { KUBEFLOW_PASSWORD: "ada" });
      expect(results).toEqual(Object.fromEntries(steps.map((name) => [name, "passed"])));
    });
  }

  test("a Gateway that the cluster lacks is refused before any write", async () => {
    const { output } = await lab.tryUp(platform({ front: { httpRoute: { parentRefs: [{ ...OPEN, name: "typo" }] } } }));
    expect(output).toMatch(/lacks Gateway\/front\/typo[^]*gateway.front.httpRoute.parentRefs/);
    expect(lab.writes()).toEqual([]);
  });

  describe("as a Gateway", () => {
    test("it installs with no failed write", async () => {
      await lab.up(platform({ front: { httpRoute: { parentRefs: [OPEN] } } }));
      expect(lab.failedWrites()).toEqual([]);
    });

    worksThroughIt();

    test("MLflow opens behind the login, and is refused without it, from outside and from a pod", async () => {
      const send = await logIn();
      expect(await send("/mlflow", "--location")).toMatchObject({
        url: `${ORIGIN}/mlflow/`,
        text: expect.stringContaining("<title>MLflow</title>"),
      });
      const search = "/mlflow/api/2.0/mlflow/experiments/search?max_results=1";
      expect(JSON.parse((await send(search)).text).experiments).toMatchObject([{ name: "Default" }]);
      const stranger = await curlIn(lab, front.services);
      const refused = await stranger.send(ORIGIN + search);
      expect([302, 401, 403]).toContain(refused.status);
      expect(refused.text).not.toContain("Default");

      const containers = [{ name: "a", image: "busybox", command: ["sleep", "600"] }];
      await lab.apply(core("Pod", "tracking/caller", { spec: { containers } }));
      await lab.kubectl("wait pod/caller -n tracking --for=condition=Ready --timeout=120s");
      const { stderr } = await lab.tryKubectl(
        "exec caller -n tracking -- curl --silent --max-time 5 server:5000/health",
      );
      expect(stderr).toContain("exit code 28");
    });

    test("a Gateway that does not accept the route says why", async () => {
      const { status, output } = await lab.tryUp(
        platform({ front: { httpRoute: { parentRefs: [CLOSED] } } }, { timeoutSeconds: 20 }),
      );
      expect(output).toMatch(
        /front\/closed says that Accepted is False.*allowedRoutes must take in the namespace istio-system/,
      );
      expect(status).not.toBe(0);
    });
  });

  describe("as an Ingress controller", () => {
    test("the Ingress takes the route's place, with no failed write", async () => {
      const { secret } = front.ca;
      await lab.apply({ ...secret, type: "kubernetes.io/tls", metadata: { name: "own", namespace: "istio-system" } });
      await lab.kubectl("delete gateways.gateway.networking.k8s.io --all -n front");
      await lab.up(platform({ front: { ingress: { className: "traefik" } }, tls: { secretName: "own" } }));
      expect(await lab.list("httproutes --all-namespaces")).toEqual([]);
      expect(lab.failedWrites()).toEqual([]);
    });

    test("its plain port does not serve the platform", async () => {
      const { send } = await curlIn(lab, front.services);
      await eventually("the login", async () => (await send(`${ORIGIN}/oauth2/start`)).status === 302, 60);
      expect((await send(`http://${HOST}/oauth2/start`)).status).toBe(404);
    });

    worksThroughIt();
  });
});
