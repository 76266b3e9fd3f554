import { beforeAll, describe, expect, test } from "vitest";
import { idOf } from "../../src/manifest/identity";
import { platform } from "../support/platform";
import { HAS_UPSTREAM, only } from "../support/upstream";

const VERDICT = "experimental.envoy.filters.http.lua[model]";
const serving = (components = {}, rest = {}) =>
  platform({
    components: only({ certManager: true, istio: true, gateway: true, kserve: true, ...components }),
    ...rest,
  });
const settingsOf = ({ env }) => JSON.parse(env("kubeflow/kubeflow-model-access").SETTINGS);
const scriptOf = (filter) => filter.spec.configPatches[0].patch.value.typed_config.default_source_code.inline_string;
const portsOf = (filter) => filter.spec.configPatches.map(({ match }) => match.listener.portNumber);

describe.skipIf(!HAS_UPSTREAM)("a model", () => {
  let ours;
  beforeAll(() => {
    ours = platform();
  });
  const waits = (later, first) => {
    const { steps, graph } = ours.blueprint.plan;
    const key = (id) => steps.find(({ object }) => idOf(object) === id).key;
    return graph.closure([key(later)]).has(key(first));
  };

  test.each(["predictor", "transformer", "explainer", "knative"])(
    "admits to its %s pods, in any profile, only those whom the guard has admitted",
    (part) => {
      const id = `istio-system/kubeflow-model-${part}`;
      const [filter, { spec }] = [ours.get(`EnvoyFilter/${id}`), ours.get(`AuthorizationPolicy/${id}`)];
      expect(scriptOf(filter)).toContain('local PLACE = "model"');
      expect(spec.selector?.matchLabels).toEqual(filter.spec.workloadSelector?.labels);
      expect(spec.rules.map(({ when }) => when)).toEqual([[{ key: VERDICT, values: ["admitted"] }]]);
      // Without a method, the rule would reach the listeners of databases too.
      expect(spec.rules[0].to[0].operation.methods).toEqual(["*"]);
    },
  );

  test.each([
    ["istio-system/kubeflow-model-gateway", [8081]],
    ["knative-serving/kubeflow-model-activator", [8012, 8013]],
  ])("is open to profiles' pods by way of %s, which first learns to refuse what it has not checked", (id, ports) => {
    const [{ from, ports: open }] = ours.get(`NetworkPolicy/${id}`).spec.ingress;
    expect(from[0].namespaceSelector.matchLabels).toEqual({ "app.kubernetes.io/part-of": "kubeflow-profile" });
    expect(open.map(({ port }) => port)).toEqual(ports);
    expect(portsOf(ours.get(`EnvoyFilter/${id}`))).toEqual(ports);
    expect(ours.get(`AuthorizationPolicy/${id}`).spec).toMatchObject({
      action: "DENY",
      rules: [{ when: [{ key: VERDICT, notValues: ["*"] }] }],
    });
    for (const later of [`NetworkPolicy/${id}`, "AuthorizationPolicy/istio-system/kubeflow-model-predictor"])
      expect(waits(later, `AuthorizationPolicy/${id}`)).toBe(true);
  });

  test("cannot turn its sidecar off", () =>
    expect(JSON.parse(ours.get("ConfigMap/kubeflow/inferenceservice-config").data.inferenceService)).toMatchObject({
      serviceAnnotationDisallowedList: ["sidecar.istio.io/inject"],
      serviceLabelDisallowedList: ["sidecar.istio.io/inject"],
    }));

  test("may have any field of a pod that Knative has a switch for", () => {
    const { _example, ...features } = ours.get("ConfigMap/knative-serving/config-features").data;
    const switches = _example.match(/^ *kubernetes\.(podspec|containerspec)-(?!dryrun)[\w-]+(?=:)/gm);
    expect(switches.length).toBeGreaterThan(15);
    expect(switches.filter((name) => features[name.trim()] !== "enabled")).toEqual([]);
  });

  const tls = { secretName: "ours" };
  test.each([
    [{}, true, "http://localhost:8080", "example.com", 8080],
    [{}, false, "http://localhost:8080", "example.com", 8080],
    [{ tls }, false, "https://localhost:8443", "example.com", 8443],
    [{ hostname: "ml.example.com:8443", tls }, true, "https://ml.example.com:8443", "ml.example.com", 8443],
    [{ hostname: "ml.example.com", tls }, false, "https://ml.example.com", "ml.example.com", 8443],
  ])("under the gateway %j, with Knative %s, is at %s", (gateway, knative, url, domain, port) => {
    const built = serving({ knative }, { gateway });
    expect(settingsOf(built).prefixes).toEqual(
      knative ? { knative: `${url}/serving`, standard: `${url}/standard-serving` } : { standard: `${url}/serving` },
    );
    const filter = built.get("EnvoyFilter/istio-system/kubeflow-model-paths");
    expect([scriptOf(filter), ...portsOf(filter)]).toEqual([expect.stringContaining(`DOMAIN = "${domain}"`), port]);
    const { ingressClassName } = JSON.parse(built.get("ConfigMap/kubeflow/inferenceservice-config").data.ingress);
    expect(built.get(`IngressClass/${ingressClassName}`)).toBeDefined();
    expect(built.get("VirtualService/kubeflow/kserve-models")?.spec.hosts).toEqual(
      port === 8443 ? [`*.${domain}`] : undefined,
    );
  });

  test("in somebody else's mesh, is guarded by objects that its owner adds, and none of them selects every pod", () => {
    const ingress = { namespace: "edge", service: "proxy", serviceAccount: "proxy", selector: { app: "proxy" } };
    const built = serving(
      { knative: true, istio: { existing: { namespace: "mesh" } } },
      { gateway: { hostname: "http://ml.example.com", ingress }, clusterDomain: "corp.internal" },
    );
    expect(built.get("EnvoyFilter/mesh/kubeflow-model-predictor")).toBeUndefined();
    const [{ objects }] = built.blueprint.meshRequests;
    expect(objects).toHaveLength(6);
    expect(objects.filter(({ spec }: any) => !spec.selector && !spec.workloadSelector)).toEqual([]);
    expect(scriptOf(objects[0])).toContain("kubeflow-model-access.kubeflow.svc.corp.internal");
    expect(settingsOf(built)).toMatchObject({ gateway: ["edge", "proxy"] });
    expect(settingsOf(built).relays[0]).toEqual(["mesh", "cluster-local-gateway-service-account"]);
  });

  test.each([
    ["Deployment/kubeflow/mysql", "AuthorizationPolicy/kubeflow/mysql"],
    ["Deployment/kubeflow/mysql", "AuthorizationPolicy/istio-system/global-deny-all"],
    ["Deployment/kubeflow/mysql", "Service/kubeflow/mysql"],
    ["Deployment/kubeflow/mysql", "DestinationRule/kubeflow/ml-pipeline-mysql"],
    ["Deployment/kubeflow/ml-pipeline", "AuthorizationPolicy/kubeflow/ml-pipeline"],
    ["Deployment/kubeflow/ml-pipeline", "Sidecar/istio-system/default"],
    ["Deployment/kubeflow/ml-pipeline-ui", "Sidecar/kubeflow/ml-pipeline-ui-exception"],
    ["Deployment/knative-serving/webhook", "PeerAuthentication/knative-serving/webhook"],
    ["Deployment/knative-serving/activator", "EnvoyFilter/knative-serving/kubeflow-model-activator"],
    ["Deployment/istio-system/istio-ingressgateway", "RequestAuthentication/istio-system/dex-jwt"],
  ])("and every other pod starts under the mesh's configuration: %s after %s", (later, first) =>
    expect(waits(later, first)).toBe(true),
  );
});
