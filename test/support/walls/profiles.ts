// What keeps a profile from its visitors' credentials, and from other profiles, where `verify` cannot try it.
import { afterAll, beforeAll, expect, test } from "vitest";
import { FORWARDED, loggedIn } from "../curl";
import { eventually } from "../../rig/lab";
import { core, object } from "../objects";

const [HOME, NAME, AWAY] = ["team-b", "profiles-echo", "kubeflow-user-example-com"];
const ECHO = `
from http.server import *
class Echo(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200); self.end_headers(); self.wfile.write(str(self.headers).encode())
ThreadingHTTPServer(("0.0.0.0", 8888), Echo).serve_forever()`;

const podOf = (id, code, labels) =>
  core("Pod", id, {
    metadata: { labels },
    spec: {
      terminationGracePeriodSeconds: 1,
      containers: [{ name: "main", image: "python:3.11", command: ["python", "-c", code] }],
    },
  });
const bare = { "sidecar.istio.io/inject": "false" };
const PODS = [
  podOf(`${HOME}/${NAME}`, ECHO, { app: NAME }),
  podOf(`${HOME}/${NAME}-model`, ECHO, { app: `${NAME}-model`, component: "predictor" }),
  ...[AWAY, "default"].map((home) => podOf(`${home}/${NAME}-caller`, "import time; time.sleep(3600)", bare)),
];
const routeTo = (host, path, set = {}) => ({
  match: [{ uri: { prefix: `/${NAME}/${path}/` } }],
  rewrite: { uri: "/" },
  headers: { request: { set } },
  route: [{ destination: { host, port: { number: 80 } } }],
});
const OBJECTS = [
  ...PODS,
  ...[NAME, `${NAME}-model`].map((app) =>
    core("Service", `${HOME}/${app}`, {
      spec: { selector: { app }, ports: [{ name: "http", port: 80, targetPort: 8888 }] },
    }),
  ),
  object("networking.istio.io/v1beta1", "VirtualService", `${HOME}/${NAME}`, {
    spec: {
      hosts: ["*"],
      gateways: ["kubeflow/kubeflow-gateway"],
      http: [
        routeTo(NAME, "page"),
        routeTo(`${NAME}-model`, "model"),
        // The notebook controller makes such a route from an annotation that is older than the policy against it.
        routeTo(NAME, "claim", { "kubeflow-userid": "other@example.com", "x-own": "kept" }),
      ],
    },
  }),
];

export default (world) => {
  const users: any = {};
  const statusOf = async (user, path) => (await users[user](`/${NAME}/${path}`)).status;

  beforeAll(async () => {
    const { lab } = world;
    await lab.apply(OBJECTS);
    for (const { metadata } of PODS)
      await lab.kubectl(`wait pod ${metadata.name} -n ${metadata.namespace} --for=condition=Ready --timeout=200s`);
    for (const name of ["other", "user", "admin"]) users[name] = await loggedIn(lab, FORWARDED, name);
    for (const path of ["page/", "model/"]) await eventually(path, async () => (await statusOf("other", path)) === 200);
  });
  afterAll(() =>
    world.lab.kubectl("delete --wait=false -f -", JSON.stringify({ apiVersion: "v1", kind: "List", items: OBJECTS })),
  );

  test.each(["page/", "model/"])("a team's %s gets its visitor's name, and no credential", async (path) => {
    const { text } = await users.other(`/${NAME}/${path}`);
    expect([/kubeflow-userid: other@/.test(text), /authorization|oauth2_proxy/i.test(text)]).toEqual([true, false]);
  });

  test("a route that names a user does not make its visitor that user", async () => {
    expect((await users.other(`/${NAME}/claim/`)).text).toContain("x-own: kept");
    expect(await statusOf("user", "claim/")).toBe(403);
  });

  test("an administrator lists a team's volumes, and opens neither its pages nor its models", async () => {
    expect((await users.admin(`/volumes/api/namespaces/${HOME}/pvcs`)).status).toBe(200);
    expect([await statusOf("admin", "page/"), await statusOf("admin", "model/")]).toEqual([403, 403]);
  });

  test("Knative's paths are open to a pod outside all profiles, and to no other team", async () => {
    const { podIP } = (await world.lab.get(`pod ${NAME} -n ${HOME}`)).status;
    const isServed = async (home, path) =>
      (await world.lab.tryKubectl(`exec ${NAME}-caller -n ${home} -- curl -fsm 3 http://${podIP}:8888/${path}`))
        .status === 0;
    for (const path of ["healthz", "metrics", "wait-for-drain"]) {
      const seen = [
        await isServed("default", path),
        await isServed(AWAY, path),
        await statusOf("user", `page/${path}`),
      ];
      expect(seen).toEqual([true, false, 403]);
    }
    expect(await statusOf("other", "model/metrics")).toBe(200);
  });

  const spark = (spec) =>
    object("sparkoperator.k8s.io/v1beta2", "SparkApplication", `${HOME}/a`, {
      spec: {
        ...{ type: "Python", sparkVersion: "4.0.0", mainApplicationFile: "local:///a.py", driver: {}, executor: {} },
        ...spec,
      },
    });
  const uploading = { "spark.kubernetes.file.upload.path": "s3a://bucket/folder" };
  const experiment = (configMapNamespace, configMapName) =>
    object("kubeflow.org/v1beta1", "Experiment", `${HOME}/a`, {
      spec: {
        objective: { type: "minimize", objectiveMetricName: "loss" },
        algorithm: { algorithmName: "random" },
        parameters: ["learningRate", "momentum"].map((name) => ({
          name,
          parameterType: "double",
          feasibleSpace: { min: "0.1", max: "0.9" },
        })),
        trialTemplate: {
          primaryContainerName: "training-container",
          trialParameters: ["learningRate", "momentum"].map((name) => ({ name, reference: name })),
          successCondition: "status.succeeded",
          failureCondition: "status.failed",
          configMap: { configMapNamespace, configMapName, templatePath: "defaultTrialTemplate.yaml" },
        },
      },
    });
  const binding = (...names) =>
    object("rbac.authorization.k8s.io/v1", "RoleBinding", `${HOME}/a`, {
      metadata: { annotations: { user: "a", role: "view" } },
      roleRef: { kind: "ClusterRole", name: "kubeflow-view" },
      subjects: names.map((name) => ({ kind: "User", name })),
    });

  test.each([
    ["its own namespace", spark({ sparkConf: { "spark.kubernetes.namespace": HOME } }), true],
    ["a usual setting", spark({ sparkConf: { "spark.sql.shuffle.partitions": "4" } }), true],
    ["a driver in a pod of its own", spark({ mode: "cluster" }), true],
    ["a driver in the operator's pod", spark({ mode: "client" }), false],
    ["files by URL", spark({ sparkConf: uploading, deps: { files: ["s3a://b/a", "local:///b"] } }), true],
    ["a file of the operator's", spark({ sparkConf: uploading, deps: { files: ["s3a://b/a,/etc/hosts"] } }), false],
    ["such a file in its settings", spark({ sparkConf: { ...uploading, "spark.files": "/etc/hosts" } }), false],
    ["such a file as its CA", spark({ sparkConf: { "spark.kubernetes.authenticate.driver.caCertFile": "/a" } }), false],
    ["an option as its main file", spark({ mainApplicationFile: "--conf" }), false],
    ["one of the platform's templates", experiment("kubeflow", "trial-templates"), true],
    ["another team's ConfigMap as its template", experiment(AWAY, "kube-root-ca.crt"), false],
    ["the settings of profiles as its template", experiment("kubeflow", "kubeflow-profile-settings"), false],
    ["a contributor", binding("a"), true],
    ["a contributor who is two", binding("a", "b"), false],
  ])("an owner's object with %s is judged", async (_, given, isAccepted) => {
    const sent = await world.lab.tryKubectl(
      "create --dry-run=server --as=other@example.com -f -",
      JSON.stringify(given),
    );
    expect(sent.status === 0 ? "accepted" : sent.stderr).toMatch(isAccepted ? /^accepted$/ : /kubeflow-profile-/);
  });
};
