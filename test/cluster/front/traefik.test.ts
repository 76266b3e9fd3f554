// The platform behind Traefik, as a Gateway and as an Ingress controller.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { ROOT } from "../../../stacks/local/shell";
import { eventually } from "../../rig/lab";
import { step } from "../../rig/world";
import { curlIn, loggedIn } from "../../support/curl";
import { callerIn, CLOSED, GATEWAYS, HOST, OPEN, verifyThrough } from "../../support/front";
import { object } from "../../support/objects";
import { folderOf } from "../../support/run";
import { behind, fromGateway, lab, ORIGIN, platform, published } from "./published";

const NOTEBOOK = "/notebook/team/lab/api";
const UPLOAD_BYTES = 50_000_000;

async function useNotebook(front) {
  const spec = { template: { spec: { containers: [{ name: "lab", image: "jupyter-scipy" }] } } };
  await lab.apply(object("kubeflow.org/v1", "Notebook", "team/lab", { spec }));
  const send = await loggedIn(lab, ORIGIN, "ada", front.services);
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
}

async function passVerify(front) {
  const steps = ["no-token", "wrong-password", "model", "apps"];
  const results = await verifyThrough(lab, front, steps.join(), { KUBEFLOW_PASSWORD: "ada" });
  expect(results).toEqual(Object.fromEntries(steps.map((name) => [name, "passed"])));
}

/** Both mostly wait for pods, so they go side by side. Neither outlives a failure of the other. */
async function expectJobsToWork(front) {
  const results = await Promise.allSettled([
    step("a notebook answers over its WebSocket, and takes a large upload", () => useNotebook(front)),
    step("verify passes, with a prediction at the address that the model reports", () => passVerify(front)),
  ]);
  for (const result of results) if (result.status === "rejected") throw result.reason;
}

/** `guard` is the field of the front's route that keeps it off the plain port, as a JSON pointer. */
async function expectOnlyHttps(front, kind, guard, value) {
  const { send } = await curlIn(lab, front.services);
  const untilLogin = (origin, status) =>
    eventually(`${status} from ${origin}`, async () => (await send(`${origin}/oauth2/start`)).status === status, 60);
  const patch = (change) =>
    lab.kubectl([
      ...["patch", kind, "kubeflow-front", "-n", "istio-system", "--type=json"],
      ...["-p", JSON.stringify([{ path: guard, ...change }])],
    ]);
  await untilLogin(ORIGIN, 302);
  expect((await send(`http://${HOST}/oauth2/start`)).status).toBe(404);

  const before = await lab.get(`${kind} kubeflow-front -n istio-system --show-managed-fields`);
  await patch({ op: "remove" });
  try {
    await untilLogin(`http://${HOST}`, 302);
  } finally {
    await patch({ op: "add", value });
    // Otherwise kubectl would own the field, and the next `up` that changes it would conflict.
    await patch({ op: "replace", path: "/metadata/managedFields", value: before.metadata.managedFields });
  }
  await untilLogin(`http://${HOST}`, 404);
}

describe("as a Gateway", () => {
  test("it installs with no failed write", async () => {
    expect((await lab.from(published)).failedWrites).toEqual([]);
  });

  test("its plain listener serves the platform only if the route stops naming the secure one", async () => {
    await expectOnlyHttps(await fromGateway(), "httproute", "/spec/parentRefs/0/sectionName", "secure");
  });

  test("a user logs in, and a notebook and a model work through it", async () => {
    await expectJobsToWork(await fromGateway());
  });

  test("MLflow opens behind the login, and is refused without it, from outside and from a pod", async () => {
    const { services } = await fromGateway();
    await lab.kubectl("wait deployment/mlflow -n tracking --for=condition=Available --timeout=180s");
    const send = await loggedIn(lab, ORIGIN, "ada", services);
    expect(await send("/mlflow", "--location")).toMatchObject({
      url: `${ORIGIN}/mlflow/`,
      text: expect.stringContaining("<title>MLflow</title>"),
    });
    const search = "/mlflow/api/2.0/mlflow/experiments/search?max_results=1";
    expect(JSON.parse((await send(search)).text).experiments).toMatchObject([{ name: "Default" }]);
    const stranger = await curlIn(lab, services);
    const refused = await stranger.send(ORIGIN + search);
    expect([302, 401, 403]).toContain(refused.status);
    expect(refused.text).not.toContain("Default");
    const call = await callerIn(lab, "tracking");
    expect((await call("server:5000/health")).stderr).toContain("exit code 28");
  });

  test("a Gateway that the cluster lacks is refused before any write", async () => {
    await lab.from(published);
    const since = lab.mark();
    const { output } = await lab.tryUp(behind({ ...OPEN, name: "typo" }));
    expect(output).toMatch(/lacks Gateway\/front\/typo[^]*gateway.front.httpRoute.parentRefs/);
    expect(since.writes()).toEqual([]);
  });

  test("a Gateway that does not accept the route says why", async () => {
    await lab.from(published);
    const { status, output } = await lab.tryUp(behind(CLOSED, { timeoutSeconds: 10 }));
    expect(output).toMatch(
      /front\/closed says that Accepted is False.*allowedRoutes must take in the namespace istio-system/,
    );
    expect(status).not.toBe(0);
  });
});

test("as an Ingress controller it takes the route's place, serves only HTTPS, and the same jobs work", async () => {
  const front = await lab.from(published);
  await step("the Ingress takes the route's place, with no failed write", async () => {
    const own = { name: "own", namespace: "istio-system" };
    await lab.apply({ ...front.ca.secret, type: "kubernetes.io/tls", metadata: own });
    // Traefik would otherwise have the certificate from them.
    await lab.kubectl("delete -f -", GATEWAYS);
    onTestFinished(async () => void (await lab.apply(GATEWAYS)));
    const since = lab.mark();
    await lab.up(platform({ front: { ingress: { className: "traefik" } }, tls: { secretName: own.name } }));
    expect(await lab.list("httproutes --all-namespaces")).toEqual([]);
    expect(since.failedWrites()).toEqual([]);
  });
  await step("its plain port serves the platform only if the Ingress loses its annotation", () =>
    expectOnlyHttps(front, "ingress", "/metadata/annotations/traefik.ingress.kubernetes.io~1router.tls", "true"),
  );
  await expectJobsToWork(front);
});
