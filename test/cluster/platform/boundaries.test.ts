// The cluster enforces no network policies here, so whatever is refused is refused by the mesh or the API server.
import { afterAll, beforeAll, expect, test } from "vitest";
import { ROOT } from "../../../stacks/local/shell";
import { email, loggedIn, staticUsers } from "../../support/curl";
import { CONTROLLERS, Lab } from "../../rig/lab";
import { buildRelease, SECOND_RELEASE } from "../../support/last-release";
import { core, object } from "../../support/objects";
import { only, RELEASE } from "../../support/upstream";

const [HOST, HOOK] = ["ml.example.com", "kubeflow-pipelines-profile-controller"];
const USERS = ["owner", "viewer", "stranger"];
const ROLE = { serviceAccountAnnotations: { "example.com/role": "vision" } };
const stackOf = (vision) => ({
  ...RELEASE,
  crdDescriptions: false,
  gateway: { hostname: `http://${HOST}` },
  components: only({
    ...{ certManager: true, istio: true, gateway: true, oauth2Proxy: true, pipelines: true, dashboard: true },
    dex: { users: staticUsers(...USERS) },
    modelRegistry: { namespace: "vision" },
    profiles: {
      profiles: [
        { name: "vision", owner: email("owner"), contributors: [{ email: email("viewer"), role: "view" }], ...vision },
        { name: "ads", owner: email("stranger") },
        { name: "video-ads", owner: email("owner") },
      ],
    },
  }),
});
const CURL = ["curl", "--silent", "--max-time", "10", "--noproxy", "*", "--output", "/dev/null"];
let lab: Lab;
const browsers = {};

/** Whether a request reached its server. No answer at all throws, because it is no refusal. */
function wasAdmitted(status) {
  if ([0, 503].includes(Number(status))) throw new Error(`A request got the status "${status}".`);
  return Number(status) !== 403;
}

const asUser = async (name, path, ...args) => wasAdmitted((await browsers[name](path, ...args)).status);
const fromPod = async (pod, url, ...args) =>
  wasAdmitted(
    (await lab.tryKubectl(["exec", ...pod.split(" "), "--", ...CURL, "-w", "%{http_code}", ...args, url])).stdout,
  );
const may = async (user, request) => (await lab.tryKubectl(`auth can-i --as=${user} ${request}`)).status === 0;

async function mayClaim(host) {
  const backend = { service: { name: "lab", port: { number: 8888 } } };
  const spec = {
    ingressClassName: "istio",
    rules: [{ host, http: { paths: [{ path: "/dex/", pathType: "Prefix", backend }] } }],
  };
  const ingress = object("networking.k8s.io/v1", "Ingress", "ads/claim", { spec });
  return (await lab.tryKubectl(`create --as=${email("stranger")} --dry-run=server -f -`, ingress)).status === 0;
}

const [STRANGER, DASHBOARD] = ["-n ads caller", "-n kubeflow deployment/centraldashboard"];
const [METADATA, KFAM] = ["/ml_metadata.MetadataStoreService", "http://profiles-kfam.kubeflow:8081/kfam/v1"];

const WRONG = {
  "a pod reads the store's files": () => fromPod(STRANGER, "http://seaweedfs.kubeflow:8888/"),
  "a pod reaches the store's users": () => fromPod(STRANGER, "http://seaweedfs.kubeflow:8111/"),
  "a pod reaches the hook": () => fromPod(STRANGER, `http://${HOOK}.kubeflow/`),
  "Pipelines runs a visualization": () =>
    fromPod("-n kubeflow deployment/ml-pipeline", "http://ml-pipeline-visualizationserver:8888/"),
  "Pipelines' web app reads Secrets": () =>
    may("system:serviceaccount:kubeflow:ml-pipeline-ui", "get secrets -n vision"),
  "a user writes metadata": () => asUser("stranger", `${METADATA}/PutArtifacts`, "-XPOST"),
  "a user claims the platform's host": () => mayClaim(HOST),
  "a user claims the host of another profile's model": () => mayClaim(`model-video-ads.${HOST}`),
  "a user claims every host": () => mayClaim(undefined),
  "the dashboard makes a profile": () => fromPod(DASHBOARD, `${KFAM}/profiles`, "-XPOST"),
  "a viewer opens a notebook": () => asUser("viewer", "/lab/"),
  "a viewer starts a pod": () => may(email("viewer"), "create viewers.kubeflow.org -n vision"),
  "a stranger reads the registry": () => asUser("stranger", "/api/model_registry/v1"),
};

const RIGHT = {
  "a pod reaches the S3 port": () => fromPod(STRANGER, "http://seaweedfs.kubeflow:8333/status"),
  "the hook reaches the store's users": () =>
    fromPod(`-n kubeflow deployment/${HOOK}`, "http://seaweedfs.kubeflow:8111/"),
  "metacontroller reaches the hook": () => fromPod("-n kubeflow metacontroller-0", `http://${HOOK}/`),
  "a user reads metadata": () => asUser("stranger", `${METADATA}/GetArtifacts`, "-XPOST"),
  "a user claims a model's host": () => mayClaim(`model-ads.${HOST}`),
  "the dashboard reads bindings": () => fromPod(DASHBOARD, `${KFAM}/bindings`),
  "the owner opens a notebook": () => asUser("owner", "/lab/"),
  "the owner starts a pod": () => may(email("owner"), "create viewers.kubeflow.org -n vision"),
  "the owner writes to the registry": () => asUser("owner", "/api/model_registry/v1", "-XPOST"),
  "a viewer reads the registry": () => asUser("viewer", "/api/model_registry/v1"),
};

/** The mesh takes a few seconds to learn of a change. */
async function expectAll(attempts, isAdmitted) {
  for (const [what, attempt] of Object.entries<any>(attempts))
    await expect.poll(attempt, { message: what, timeout: 30_000, interval: 1000 }).toBe(isAdmitted);
}

function usersPods() {
  const pod = (id, inject, ...command) =>
    core("Pod", id, {
      metadata: { labels: { app: id.split("/")[1], "sidecar.istio.io/inject": inject } },
      spec: { containers: [{ name: "main", image: "busybox", command }] },
    });
  const route = [{ destination: { host: "lab", port: { number: 8888 } } }];
  const spec = {
    hosts: [HOST],
    gateways: ["kubeflow/kubeflow-gateway"],
    http: [{ match: [{ uri: { prefix: "/lab/" } }], route }],
  };
  return [
    pod("ads/caller", "false", "sleep", "3600"),
    pod("vision/lab", "true", "httpd", "-f", "-p", "8888"),
    core("Service", "vision/lab", { spec: { selector: { app: "lab" }, ports: [{ name: "http", port: 8888 }] } }),
    object("networking.istio.io/v1", "VirtualService", "vision/lab", { spec }),
  ];
}

beforeAll(async () => {
  const programs = ["cert-manager", ...CONTROLLERS.login.filter((name) => name !== "kube-network-policies")];
  lab = await Lab.start(programs);
  lab.useLibraryAt(await buildRelease(SECOND_RELEASE));
  await lab.up(stackOf(ROLE));
  lab.useLibraryAt(ROOT);
  await lab.apply(usersPods());
  for (const pod of ["-n ads pod/caller", "-n vision pod/lab"])
    await lab.kubectl(`wait ${pod} --for=condition=Ready --timeout=90s`);
  for (const name of USERS) browsers[name] = await loggedIn(lab, `http://${HOST}`, name);
});
afterAll(() => lab?.stop());

test("on the second release each of these gets through, and verify says so", async () => {
  await expectAll({ ...WRONG, ...RIGHT }, true);
  expect((await lab.verify(["--only", "pipeline-servers,hosts,model-registry", "--timeout", "60"])).steps).toEqual({
    "pipeline-servers": expect.stringMatching(/^failed: .*served by seaweedfs:8888/),
    hosts: expect.stringMatching(/^failed: .*did not refuse/),
    "model-registry": expect.stringMatching(/^failed: .*was served/),
  });
});

test("one run refuses them all, still admits the right callers, and replaces nothing", async () => {
  const credentials = async () => (await lab.list("secrets -A")).map(({ metadata, data }) => [metadata.name, data]);
  const [census, held] = [await lab.census(), await credentials()];
  await lab.up();
  expect(lab.failedWrites()).toEqual([]);
  expect(await lab.census()).toMatchObject(census);
  expect(await credentials()).toEqual(held);
  await expectAll(WRONG, false);
  await expectAll(RIGHT, true);
});

test("verify passes what the mesh holds, and fails a cluster that ignores network policies", async () => {
  const { steps } = await lab.verify([
    "--only",
    "pipeline-servers,network-policy,other-pods,viewer,hosts,model-registry",
    "--timeout",
    "90",
  ]);
  expect(steps).toEqual({
    ...{ "pipeline-servers": "passed", "other-pods": "passed", viewer: "passed", hosts: "passed" },
    "model-registry": "passed",
    "network-policy": expect.stringMatching(/^failed: A pod reached a port/),
  });
});

test("a new owner takes over in one run, and an account outlives its annotations", async () => {
  const account = () => lab.get("serviceaccount default-editor -n vision");
  const { uid } = (await account()).metadata;
  await lab.up(stackOf({ owner: email("stranger") }));
  expect((await lab.get("rolebinding namespaceAdmin -n vision")).metadata.annotations.user).toBe(email("stranger"));
  for (const [name, isOwner] of Object.entries({ owner: false, stranger: true }))
    await expectAll(
      { mesh: () => asUser(name, "/lab/"), API: () => may(email(name), "get secrets -n vision") },
      isOwner,
    );
  const { metadata } = await account();
  expect([metadata.uid, metadata.annotations["example.com/role"]]).toEqual([uid, undefined]);
});
