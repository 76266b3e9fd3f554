// Who gets to a team's pages, and what those learn of a visitor.
import { afterAll, beforeAll, expect, test } from "vitest";
import { eventually } from "../../rig/lab";
import { core, object } from "../../support/objects";
import { edited, envoyFilter, expectGuarded } from "./guards";
import { lab, onPlatform, OTHER_TEAM, sessionOf, TEAM } from "./platform";

const [HOME, NAME, AWAY] = [OTHER_TEAM, "profiles-echo", TEAM];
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

beforeAll(onPlatform);

const users: any = {};
const statusOf = async (user, path) => (await users[user](`/${NAME}/${path}`)).status;
async function opens(user, path) {
  const status = await statusOf(user, path);
  expect([200, 403]).toContain(status);
  return status === 200;
}

beforeAll(async () => {
  await lab.apply(OBJECTS);
  for (const { metadata } of PODS)
    await lab.kubectl(`wait pod ${metadata.name} -n ${metadata.namespace} --for=condition=Ready --timeout=200s`);
  for (const name of ["other", "user", "admin"]) users[name] = await sessionOf(name);
  for (const path of ["page/", "model/"]) await eventually(path, async () => (await statusOf("other", path)) === 200);
});
afterAll(() => lab.kubectl("delete --ignore-not-found --wait=false -f -", OBJECTS));

test("only the gateway's filter keeps a visitor's token and session from a team, and a route from naming a user", () => {
  const gets = (path, pattern) => async () => {
    const { text } = await users.other(`/${NAME}/${path}`);
    expect(text).toContain("kubeflow-userid: other@");
    return pattern.test(text);
  };
  return expectGuarded([envoyFilter("istio-system/kubeflow-credentials")], {
    "a page gets the token": gets("page/", /authorization/i),
    "a page gets the session": gets("page/", /oauth2_proxy/),
    "a model gets the token": gets("model/", /authorization/i),
    "a model gets the session": gets("model/", /oauth2_proxy/),
    "a route makes its visitor a member": () => opens("user", "claim/"),
  });
});

test("a route's other headers reach its page", async () =>
  expect((await users.other(`/${NAME}/claim/`)).text).toContain("x-own: kept"));

test("an administrator lists a team's volumes, and opens neither its pages nor its models", async () => {
  expect((await users.admin(`/volumes/api/namespaces/${HOME}/pvcs`)).status).toBe(200);
  expect(await statusOf("admin", "model/")).toBe(403);
  const policy = `authorizationpolicy user-admin-example-com-clusterrole-admin -n ${HOME}`;
  await expectGuarded([edited(policy, "spec", ({ rules }) => delete rules[0].from)], {
    "an administrator opens a page": () => opens("admin", "page/"),
  });
});

test("Knative's paths are open to a pod outside all profiles, and to no other team", async () => {
  const { podIP } = (await lab.get(`pod ${NAME} -n ${HOME}`)).status;
  const isServed = async (home, path) =>
    (await lab.tryKubectl(`exec ${NAME}-caller -n ${home} -- curl -fsm 3 http://${podIP}:8888/${path}`)).status === 0;
  for (const path of ["healthz", "metrics", "wait-for-drain"]) {
    const seen = [await isServed("default", path), await isServed(AWAY, path), await statusOf("user", `page/${path}`)];
    expect(seen).toEqual([true, false, 403]);
  }
  expect(await statusOf("other", "model/metrics")).toBe(200);
});
