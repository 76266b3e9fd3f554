// Users try each other's work on the real programs, before and after an upgrade from the second release.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ROOT } from "../../../stacks/local/shell";
import { suppliedFolder } from "../../../stacks/local/supplied";
import { curlIn, email, loggedIn, staticUsers } from "../../support/curl";
import { CONTROLLERS, eventually, Lab } from "../../rig/lab";
import { buildRelease, SECOND_RELEASE } from "../../support/last-release";
import { core, namespace, object } from "../../support/objects";
import { lacking, onRealPrograms } from "../../support/supplied";
import { RELEASE } from "../../support/upstream";

const ORIGIN = "http://ml.example.com";
const USERS = ["owner", "viewer", "stranger"];
const NOTE = "private-artifacts/vision/note";
const TERMINALS = "/notebook/vision/lab";
const missing = lacking("kfp-visualization-server", "kfp-metadata-envoy", "model-registry-server", "seaweedfs-4.00");

describe.skipIf(missing.length > 0)(onRealPrograms("teams", missing), () => {
  let lab: Lab;
  let issuer: string;
  const as: Record<string, any> = {};
  let names = 0;
  /** The profile that was deleted on the second release. */
  let leftOver;

  const stackOf = (heir) => ({
    ...RELEASE,
    crdDescriptions: false,
    gateway: { hostname: ORIGIN },
    components: {
      kueue: true,
      modelRegistry: { namespace: "vision" },
      dex: { users: staticUsers(...USERS) },
      oauth2Proxy: { serviceAccountTokens: { issuer, jwksUri: "http://keys.keys.svc:8080/jwks" } },
      profiles: {
        profiles: [
          { name: "vision", owner: email("owner"), contributors: [{ email: email("viewer"), role: "view" }] },
          { name: "ads", owner: email("stranger") },
          { name: "handed-over", owner: email(heir) },
        ],
      },
    },
  });

  const busybox = (id, script) =>
    core("Pod", id, {
      metadata: { labels: { app: id.split("/")[1], "sidecar.istio.io/inject": "false" } },
      spec: { containers: [{ name: "main", image: "busybox", command: ["sh", "-c", script] }] },
    });

  /** istiod may not read the API server's keys, so they are published as a cloud would publish them. */
  async function publishKeys() {
    ({ issuer } = JSON.parse(await lab.kubectl("get --raw /.well-known/openid-configuration")));
    const keys = await lab.kubectl("get --raw /openid/v1/jwks");
    await lab.apply(namespace("keys"));
    await eventually("the account", () => lab.get("serviceaccount default -n keys"));
    await lab.apply([
      busybox("keys/keys", `echo '${keys}' >/tmp/jwks; httpd -f -p 8080 -h /tmp`),
      core("Service", "keys/keys", { spec: { selector: { app: "keys" }, ports: [{ name: "http", port: 8080 }] } }),
    ]);
  }

  /** Returns the function that sends a request to the store with a profile's key, and gives the status. */
  async function storeAs(profile) {
    const { data } = await eventually("the key", () => lab.get(`secret mlpipeline-minio-artifact -n ${profile}`));
    const signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", `${atob(data.accesskey)}:${atob(data.secretkey)}`];
    // Older versions of curl leave this header out, and the store needs it.
    signed.push("-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD");
    const curl = ["exec", "-n", "ads", "caller", "--", "curl", "-so/dev/null", "-m10", "-w%{http_code}", ...signed];
    return async (key, ...args) =>
      Number((await lab.tryKubectl([...curl, ...args, `http://seaweedfs.kubeflow:8333/mlpipeline/${key}`])).stdout);
  }

  /** Whether the answer holds `text`. No answer at all throws, because it is no refusal. */
  async function shows(text, request) {
    const page = await request;
    if ([0, 502, 503].includes(page.status)) throw new Error(`The status was ${page.status}: ${page.text}`);
    return page.text.includes(text);
  }

  const post = (name, path, json) => as[name](path, "--json", JSON.stringify(json));
  const download = (name, home) =>
    shows("of vision", as[name](`/pipeline/artifacts/minio/mlpipeline/${NOTE}?namespace=${home}`));
  const listModels = (name) => shows('"items"', as[name]("/api/model_registry/v1alpha3/registered_models"));
  const mayManage = async (name) =>
    (await lab.tryKubectl(`auth can-i --as=${email(name)} get secrets -n handed-over`)).status === 0;

  function callMetadata(method) {
    const emptyMessage = ["-H", "content-type: application/grpc-web-text", "--data", "AAAAAAA="];
    return shows("grpc-status:0", as.stranger(`/ml_metadata.MetadataStoreService/${method}`, ...emptyMessage));
  }

  async function openTerminal(name) {
    const headers = [
      ...["Connection: Upgrade", "Upgrade: websocket"],
      ...["Sec-WebSocket-Version: 13", `Sec-WebSocket-Key: ${btoa("sixteen letters.")}`],
    ].flatMap((header) => ["-H", header]);
    const { status } = await as[name](`${TERMINALS}/terminals/websocket/1`, ...headers, "--max-time", "3");
    if (![101, 403].includes(status)) throw new Error(`The status was ${status}.`);
    return status === 101;
  }

  async function sendToken(audience) {
    const token = await lab.kubectl(`create token default-editor -n ads --audience ${audience}`);
    const { send } = await curlIn(lab);
    return shows("hasAuth", send(`${ORIGIN}/api/workgroup/exists`, "-H", `Authorization: Bearer ${token.trim()}`));
  }

  async function register() {
    const name = `registered-${names++}`;
    await post("stranger", "/api/workgroup/create", { namespace: name, user: email("viewer") });
    return Boolean(await lab.get(`profile ${name}`));
  }

  async function keyOutlivesProfile() {
    const name = `brief-${names++}`;
    const profile = object("kubeflow.org/v1", "Profile", name, {
      spec: { owner: { kind: "User", name: email("owner") } },
    });
    await lab.apply(profile);
    const send = await storeAs(name);
    const works = async () => (await send(`private-artifacts/${name}/none`)) === 404;
    await eventually("the key to work", works);
    leftOver ??= { name, works };
    await lab.kubectl("delete -f -", profile);
    await eventually("the namespace to go", async () => !(await lab.get(`namespace ${name}`)));
    return works();
  }

  const files = `seaweedfs.kubeflow:8888/buckets/mlpipeline/${NOTE}`;
  const code = { type: "CUSTOM", arguments: JSON.stringify({ code: ["print(1234 * 5678)"] }) };
  const WRONG = {
    "a stranger reads the store through the relay": () =>
      shows("of vision", as.stranger(`/pipeline/apis/v2beta1/_proxy/${files}`)),
    "a stranger downloads an artifact": () => download("stranger", "ads"),
    "a stranger runs code beside Pipelines": () =>
      shows("7006652", post("stranger", "/pipeline/apis/v1beta1/visualizations/", code)),
    "a stranger writes metadata": () => callMetadata("PutArtifacts"),
    "a stranger makes a profile for somebody else": register,
    "a stranger lists the registry's models": () => listModels("stranger"),
    "a viewer opens a terminal": () => openTerminal("viewer"),
    "a former owner keeps their rights": () => mayManage("owner"),
    "a token for somebody else gets in": () => sendToken("vault"),
    "a deleted profile's key works": keyOutlivesProfile,
  };
  const RIGHT = {
    "the owner downloads the artifact": () => download("owner", "vision"),
    "a user reads metadata": () => callMetadata("GetArtifactTypes"),
    "the owner lists the registry's models": () => listModels("owner"),
    "the owner opens a terminal": () => openTerminal("owner"),
    "a token for the cluster gets in": () => sendToken(issuer),
  };

  /** The mesh takes a few seconds to learn of a change. */
  const expectThat = (attempt, getsThrough) =>
    expect.poll(attempt, { timeout: 90_000, interval: 2000 }).toBe(getsThrough);

  beforeAll(async () => {
    lab = await Lab.start([...CONTROLLERS.real, "kueue"], { supplied: suppliedFolder() });
    await publishKeys();
    lab.useLibraryAt(await buildRelease(SECOND_RELEASE));
    await lab.up(stackOf("owner"));
    await lab.up(stackOf("stranger"));
    lab.useLibraryAt(ROOT);
    const container = { name: "lab", image: "jupyter-scipy", volumeMounts: [{ name: "shm", mountPath: "/dev/shm" }] };
    const spec = { template: { spec: { containers: [container], volumes: [{ name: "shm", emptyDir: {} }] } } };
    await lab.apply([
      busybox("ads/caller", "sleep 3600"),
      object("kubeflow.org/v1", "Notebook", "vision/lab", { spec }),
    ]);
    for (const name of USERS) as[name] = await loggedIn(lab, ORIGIN, name);
    const send = await storeAs("vision");
    await eventually("the artifact", async () => (await send(NOTE, "-XPUT", "--data", "of vision")) === 200);
    const xsrf = ["--cookie", "_xsrf=a", "-H", "X-XSRFToken: a"];
    await eventually("a terminal", async () =>
      (await as.owner(`${TERMINALS}/api/terminals`, "-XPOST", ...xsrf)).text.includes('"name": "1"'),
    );
  });
  afterAll(() => lab?.stop());

  test.each(Object.entries({ ...RIGHT, ...WRONG }))("on the second release, %s", (_, attempt) =>
    expectThat(attempt, true),
  );

  test("and verify fails there", async () => {
    const steps = "token-audience,artifacts,registration,store-key";
    expect((await lab.verify(["--only", steps, "--timeout", "30"])).steps).toEqual({
      "token-audience": expect.stringMatching(/^failed: .*meant for somebody else/),
      artifacts: expect.stringMatching(/^failed: .*not refused another profile's artifact/),
      registration: expect.stringMatching(/^failed: .*made a profile/),
      "store-key": expect.stringMatching(/^failed: .*reached beyond its folders by: .*CopyObject from/),
    });
  });

  test("one run keeps each Profile, claim and credential", async () => {
    const kept = async () =>
      (await lab.list("profiles,persistentvolumeclaims,secrets -A"))
        .filter(({ metadata }) => !`${metadata.namespace} ${metadata.name}`.includes("kubeflow-verify"))
        .map(({ metadata, data }) => [metadata.name, metadata.uid, data]);
    const before = await kept();
    await lab.up();
    expect(lab.failedWrites()).toEqual([]);
    expect(await kept()).toEqual(expect.arrayContaining(before));
  });

  test.each(Object.entries({ ...RIGHT, "the new owner has their rights": () => mayManage("stranger") }))(
    "now %s",
    (_, attempt) => expectThat(attempt, true),
  );

  test.each(Object.entries(WRONG))("it is no longer so that %s", (_, attempt) => expectThat(attempt, false));

  test("the manual's command revokes a key that was left behind", async () => {
    expect(await leftOver.works()).toBe(true);
    const revoke = `s3.configure -user ${leftOver.name} -delete -apply`;
    await lab.kubectl("exec -i -n kubeflow deployment/seaweedfs -- /usr/bin/weed shell", revoke);
    await expectThat(leftOver.works, false);
  });

  test("verify passes every step", async () => {
    const { status, steps } = await lab.verify(["--timeout", "240"]);
    expect(Object.entries(steps).filter(([, outcome]) => outcome !== "passed")).toEqual([]);
    expect(status).toBe(0);
  });
});
