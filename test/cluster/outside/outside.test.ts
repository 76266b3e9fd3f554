import { X509Certificate } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { suppliedFolder } from "../../../stacks/local/supplied";
import { privateCa } from "../../support/certificates";
import { browserIn, PLATFORM, PROVIDER, provider } from "../../support/identity-provider";
import { CONTROLLERS, eventually, Lab } from "../../rig/lab";
import { object } from "../../support/objects";
import { mysqlWithTls, storeWithTls } from "../../support/outside";
import { LACKS_PROGRAMS, onRealPrograms } from "../../support/supplied";
import { RELEASE } from "../../support/upstream";

describe.skipIf(LACKS_PROGRAMS)(onRealPrograms("an outside database, store and provider, and no Knative"), () => {
  const ca = privateCa("idp/tls", "idp.idp.svc", "mysql.db.svc", "s3.store.svc");
  const database = { host: "mysql.db.svc", username: "root", password: "outside", tls: true };
  const stackWith = (key) => ({
    ...RELEASE,
    allowUnsafe: ["sharedStoreKey"],
    trustedCa: ca.pem,
    gateway: { hostname: PLATFORM, tls: { issuer: { name: "kubeflow-self-signing-issuer" } } },
    components: {
      knative: false,
      kueue: true,
      oauth2Proxy: {
        emailDomains: ["corp.example"],
        oidc: { issuer: PROVIDER, clientId: "kubeflow", clientSecret: "shared", trustUnverifiedEmail: true },
      },
      pipelines: {
        database,
        objectStore: { host: "s3.store.svc", port: 8443, bucket: "runs", accessKey: key, secretKey: key + key },
      },
      katib: { database },
      profiles: { profiles: [{ name: "team", owner: "member@corp.example" }] },
    },
  });
  let lab: Lab;
  let member;

  async function startStore(key) {
    await lab.apply(storeWithTls(ca, [key]));
    await lab.kubectl("delete pods --all -n store");
    await lab.kubectl("rollout status deployment/s3 -n store --timeout=90s");
    const create = [
      "curl",
      "--silent",
      "--fail",
      "-XPUT",
      "--aws-sigv4",
      "aws:amz:us-east-1:s3",
      "--user",
      `${key}:${key}${key}`,
    ];
    const command = ["exec", "-n", "store", "deployment/s3", "--", ...create, "http://127.0.0.1:8333/runs"];
    await eventually("the bucket", async () => (await lab.tryKubectl(command)).status === 0);
  }

  const verify = async (...args) => (await lab.verify(args, { KUBEFLOW_TOKEN: await member.tokenOf("member") })).steps;

  beforeAll(async () => {
    lab = await Lab.start([...CONTROLLERS.real, "kueue", "etcd"], { supplied: suppliedFolder() });
    await lab.apply([...provider(ca), ...mysqlWithTls(ca, "outside")]);
    await startStore("FIRST");
    await lab.kubectl("rollout status deployment/mysql -n db --timeout=90s");
  });
  afterAll(() => lab?.stop());

  test("installs with no failed write and no restart", async () => {
    await lab.up(stackWith("FIRST"));
    expect(lab.failedWrites()).toEqual([]);
    expect(await lab.restarts()).toEqual([]);
    member = await browserIn(lab);
    expect((await member.logIn("member")).status).toBe(200);
  });

  test("verify passes every step that such a stack has", async () => {
    const steps = Object.entries<string>(await verify()).filter(([, outcome]) => outcome !== "passed");
    expect(Object.fromEntries(steps)).toEqual({
      "wrong-password": "skipped: components.dex is off.",
      "token-audience": "skipped: components.oauth2Proxy.serviceAccountTokens is not set.",
      "store-key": "skipped: Only the bundled SeaweedFS gives each profile a key.",
      "model-registry": "skipped: components.modelRegistry is off.",
    });
  });

  test("a model answers over HTTPS and inside the cluster, and the certificate has its name", async () => {
    const containers = [
      {
        name: "kserve-container",
        image: "busybox",
        command: ["sh", "-c", "echo here >/tmp/index.html; httpd -f -p 8080 -h /tmp"],
      },
    ];
    await lab.apply(
      object("serving.kserve.io/v1beta1", "InferenceService", "team/plain", { spec: { predictor: { containers } } }),
    );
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
    await startStore("SECOND");
    await lab.up(stackWith("SECOND"));
    const keyInProfile = async () => atob((await lab.get("secret mlpipeline-minio-artifact -n team")).data.accesskey);
    await eventually("the new key", async () => (await keyInProfile()) === "SECOND", 30);
    expect(await verify("--only", "pipeline", "--profile", "team")).toEqual({ pipeline: "passed" });
  });

  test("the metadata server's relay sends no login to a database whose certificate another CA signed", async () => {
    const stranger = privateCa("db/tls", "mysql.db.svc");
    await lab.apply(stranger.secret);
    await lab.kubectl("delete pods --all -n db");
    const log = "logs -n kubeflow -l component=metadata-grpc-server -c mysql-tls";
    await lab.kubectl("rollout status deployment/mysql -n db --timeout=90s");
    await lab.kubectl("rollout restart deployment/metadata-grpc-deployment -n kubeflow");
    await eventually(
      "its refusal",
      async () => (await lab.tryKubectl(log)).stdout.includes("CERTIFICATE_VERIFY_FAILED"),
      60,
    );
  });
});
