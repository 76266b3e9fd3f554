import { X509Certificate } from "node:crypto";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { eventually } from "../../rig/lab";
import { browserIn } from "../../support/identity-provider";
import { inferenceService, webServer } from "../../support/models";
import { installed, lab, stackWith, startStore } from "./platform";

/** The steps that depend on the login, the host name, the database, the store or the lack of Knative. */
const STEPS = "no-token login model pipeline artifacts pipeline-rights metadata katib credentials hosts".split(" ");
const SKIPPED = {
  "wrong-password": "skipped: components.dex is off.",
  "token-audience": "skipped: components.oauth2Proxy.serviceAccountTokens is not set.",
  "store-key": "skipped: Only the bundled SeaweedFS gives each profile a key.",
  "model-registry": "skipped: components.modelRegistry is off.",
};

let ca, faults, member;
beforeAll(async () => {
  ({ ca, faults } = await lab.from(installed));
  member = await browserIn(lab);
});

const verify = async (...args) => (await lab.verify(args, { KUBEFLOW_TOKEN: await member.tokenOf("member") })).steps;

test("it installs with no failed write and no restart, and a user logs in", async () => {
  expect(faults).toEqual({ failedWrites: [], restarts: [], uninjectedPods: [] });
  expect((await member.logIn("member")).status).toBe(200);
});

test("verify passes in a profile of its own, and says which steps such a stack lacks", async () => {
  const passed = Object.fromEntries(STEPS.map((name) => [name, "passed"]));
  expect(await verify("--only", [...STEPS, ...Object.keys(SKIPPED)].join())).toEqual({ ...passed, ...SKIPPED });
});

test("a model answers over HTTPS and inside the cluster, and the certificate has its name", async () => {
  const model = inferenceService("team/plain", { predictor: { containers: [webServer()] } });
  await lab.apply(model);
  onTestFinished(() => lab.kubectl("delete -f -", model));
  await lab.kubectl("wait inferenceservice/plain -n team --for=condition=Ready --timeout=120s");
  const { url, address } = (await lab.get("inferenceservice plain -n team")).status;
  const header = `Authorization: Bearer ${await member.tokenOf("member")}`;
  const own = "plain-team.ml.example.com";
  expect(url).toBe("https://ml.example.com/serving/team/plain");
  for (const each of [url, `https://${own}`])
    await eventually(each, async () => (await member.send(each, "--header", header)).text === "here\n", 30);
  expect((await member.send(`http://${own}`, "--header", header)).status).toBe(403);
  const inside = `exec -n team deployment/plain-predictor -c kserve-container -- curl --silent ${address.url}`;
  expect(await lab.kubectl(inside)).toBe("here\n");
  const { data } = await lab.get("secret kubeflow-gateway-tls -n istio-system");
  expect(new X509Certificate(atob(data["tls.crt"])).checkHost(own)).toBe("*.ml.example.com");
});

test("one run gives a profile the store's new key, and its next pipeline succeeds", async () => {
  const keyInProfile = async () => atob((await lab.get("secret mlpipeline-minio-artifact -n team")).data.accesskey);
  const key = `AFTER${await keyInProfile()}`;
  await startStore(ca, key);
  await lab.up(stackWith(ca, key));
  await eventually("the new key", async () => (await keyInProfile()) === key, 30);
  expect(await verify("--only", "pipeline", "--profile", "team")).toEqual({ pipeline: "passed" });
});
