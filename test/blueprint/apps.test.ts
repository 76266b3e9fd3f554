import { describe, expect, test } from "vitest";
import { needingCluster } from "../../src/blueprint/blueprint";
import { Cluster } from "../../src/cluster/cluster";
import { survey } from "../../src/cluster/preflight";
import { faultsOf } from "../../src/validate/faults";
import { webApp } from "../support/apps";
import { emptyListAt } from "../support/fake-cluster";
import { core, namespace, object } from "../support/objects";
import { platform } from "../support/platform";
import { HAS_UPSTREAM, only } from "../support/upstream";

const ON = { istio: true, gateway: true, dex: true, oauth2Proxy: true, profiles: true, dashboard: true };
const mlflow = { service: "mlflow", port: 5000, namespace: "tracking" };
const overlays = { mlflow: { objects: webApp("mlflow", "tracking") } };
const withApp = (app = {}, args = {}) =>
  platform({ components: only(ON), overlays, apps: { mlflow: { ...mlflow, ...app } }, ...args });
const linksOf = ({ get }) => JSON.parse(get("ConfigMap/kubeflow/centraldashboard-config").data.links);

describe.skipIf(!HAS_UPSTREAM)("apps", () => {
  test("an app gets a route, policies that admit the gateway alone, and its entry in the menu", () => {
    const result = withApp({ menu: 'ML "flow"' }, { gateway: { name: "edge", hostname: "ml.example.com" } });
    expect(result.get("VirtualService/kubeflow/kubeflow-app-mlflow").spec).toMatchObject({
      hosts: ["ml.example.com"],
      gateways: ["kubeflow/edge"],
      http: [
        {
          match: [{ uri: { prefix: "/mlflow/" } }],
          rewrite: { uri: "/" },
          route: [{ destination: { host: "mlflow.tracking.svc.cluster.local", port: { number: 5000 } } }],
        },
        { match: [{ uri: { exact: "/mlflow" } }], headers: { response: { set: { location: "/mlflow/" } } } },
      ],
    });
    expect(result.get("NetworkPolicy/tracking/kubeflow-app-mlflow").spec).toMatchObject({
      podSelector: { matchLabels: { app: "mlflow" } },
      ingress: [{ from: [{ podSelector: { matchLabels: { app: "istio-ingressgateway" } } }] }],
    });
    expect(result.get("AuthorizationPolicy/tracking/kubeflow-app-mlflow").spec.rules).toEqual([
      { from: [{ source: { principals: ["cluster.local/ns/istio-system/sa/istio-ingressgateway-service-account"] } }] },
    ]);
    expect(linksOf(result).menuLinks.at(-1)).toMatchObject({ link: "/mlflow/", text: 'ML "flow"' });
  });

  test.each(["/a/b", "a/b", "/a/b/"])("the path %s is /a/b/, and keepPath passes it on", (path) => {
    const [first] = withApp({ path, keepPath: true }).get("VirtualService/kubeflow/kubeflow-app-mlflow").spec.http;
    expect(first).toEqual({ match: [{ uri: { prefix: "/a/b/" } }], route: expect.anything() });
  });

  describe("a Service that others made", () => {
    const selector = { "app.kubernetes.io/name": "mlflow" };
    const [ports, outside] = [[{ port: 5000 }], { overlays: {} }];
    /** Surveys a cluster that holds nothing but a Service with this spec, if there is one. */
    const surveyed = (spec?, app = {}, labels = {}) => {
      const send = async (path) =>
        spec && path.endsWith("/tracking/services/mlflow")
          ? { status: 200, body: core("Service", "tracking/mlflow", { spec }) }
          : path.endsWith("/namespaces/tracking")
            ? { status: 200, body: namespace("tracking", labels) }
            : { status: emptyListAt(path) ? 200 : 404, body: emptyListAt(path) };
      const { blueprint } = withApp(app, outside);
      const cluster = new Cluster({ server: "test", send } as any, blueprint.plan.index.kinds);
      return survey({ blueprint, cluster } as any, "safety");
    };

    test("gives the policies its live selector", async () => {
      const { blueprint, objects } = await surveyed({ ports, selector });
      const policies = objects.filter(({ metadata }) => metadata.namespace === "tracking");
      expect(policies.map(({ spec }) => (spec.podSelector ?? spec.selector).matchLabels)).toEqual([selector, selector]);
      expect([needingCluster(blueprint), needingCluster(blueprint.copy())]).toEqual([[], []]);
    });

    test("must exist, and have a selector and the port", async () => {
      expect((await surveyed()).findings).toContainEqual(
        expect.objectContaining({ severity: "error", problem: "The cluster lacks Service/tracking/mlflow." }),
      );
      await expect(surveyed({ ports })).rejects.toThrow("apps.mlflow.service: selects no pods");
      await expect(surveyed({ ports: [{ port: 80 }], selector })).rejects.toThrow("has no port 5000");
    });

    test("must select no pod that `selector` misses, and be in no profile", async () => {
      await surveyed({ ports, selector: { ...selector, part: "web" } }, { selector });
      await expect(surveyed({ ports, selector }, { selector: { app: "mlflow" } })).rejects.toThrow("may miss");
      const profile = { "app.kubernetes.io/part-of": "kubeflow-profile" };
      await expect(surveyed({ ports, selector }, { selector }, profile)).rejects.toThrow("tracking is a profile");
    });

    test("needs a cluster unless `selector` is given, and then only has to exist", () => {
      const [bare, given] = [{}, { selector }].map((app) => withApp(app, outside).blueprint);
      expect([bare, given].map(needingCluster)).toEqual([[expect.stringMatching(/^apps.mlflow.*`selector`/)], []]);
      expect(given.plan.index.externals()).toMatchObject([{ object: { kind: "Service" }, component: "apps" }]);
    });
  });

  test.each([
    [{ path: "/dex/mlflow" }, {}, "apps.mlflow.path: /dex/mlflow/ overlaps /dex/"],
    [{ path: "/oauth2" }, {}, "overlaps /oauth2/"],
    [{ path: "/notebook" }, {}, "overlaps /notebook/ of the platform"],
    [{ namespace: "kubeflow" }, {}, "apps.mlflow.namespace: kubeflow is the platform's"],
    [{ namespace: "auth" }, {}, "apps.mlflow.namespace: auth is the platform's"],
    [{ namespace: "kubeflow-user-example-com" }, {}, "is a profile"],
    [{ selector: { app: "mlfow" } }, {}, "apps.mlflow.selector: may miss the app's pods"],
    [{ path: "/" }, {}, "apps.mlflow.path: must be a path"],
    [{ port: 80 }, {}, "apps.mlflow.port: the Service has no port 80. It has 5000."],
    [{}, { apps: { a: mlflow, b: { ...mlflow, path: "a/b" } } }, "apps.b.path: /a/b/ overlaps /a/ of apps.a"],
    [{ menu: "a" }, { components: only({ ...ON, dashboard: false }) }, "apps.mlflow.menu: has no effect"],
    [{}, { components: only({ istio: true, gateway: true }), allowUnsafe: [] }, "web apps of apps"],
    [{}, { preset: "pipelines", components: {} }, "components.gateway: is off, but apps needs it"],
  ])("%j with %j is refused", (app, args, message) => {
    expect(() => withApp(app, args)).toThrow(message);
  });

  test("dashboard.links adds plain links, and no script", () => {
    const withLink = (url) => platform({ components: only({ ...ON, dashboard: { links: [{ text: "Wiki", url }] } }) });
    expect(linksOf(withLink("https://wiki.example.com")).externalLinks).toMatchObject([
      { link: "https://wiki.example.com", text: "Wiki", iframe: false },
    ]);
    expect(() => withLink("javascript:alert(1)")).toThrow(
      "components.dashboard.links[0].url: must be a path on the platform's host, or an http",
    );
  });

  describe("an overlay's own route", () => {
    const faultsIn = (home, args = {}) => {
      const http = [{ match: [{ uri: { prefix: "/own/" } }], route: [{ destination: { host: "own" } }] }];
      const spec = { hosts: ["*"], gateways: ["kubeflow/kubeflow-gateway"], http };
      const route = object("networking.istio.io/v1beta1", "VirtualService", `${home}/own`, { spec });
      const { blueprint } = platform({
        components: only(ON),
        overlays: { own: { objects: [...webApp("own", home), route] } },
        ...args,
      });
      return faultsOf(blueprint).filter(({ check }) => check === "reachability");
    };

    test("is told which policies would block it", () => {
      expect(faultsIn("kubeflow")).toMatchObject([
        {
          problem: expect.stringMatching(/^overlays.own: .*NetworkPolicy.* and AuthorizationPolicy.*global-deny-all/),
          fix: expect.stringContaining("`apps`"),
        },
      ]);
    });

    test("is left alone where nothing blocks it, or where policies admit the gateway", () => {
      expect(faultsIn("open")).toEqual([]);
      const apps = { other: { service: "own", port: 5000, namespace: "open" } };
      expect(faultsIn("open", { apps })).toEqual([]);
    });
  });
});
