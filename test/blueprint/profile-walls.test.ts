import { describe, expect, test } from "vitest";
import { IS_NO_ADMINISTRATOR } from "../../src/components/base";
import { FAR_REACHING, FOR_THE_SUBMITTER, NOT_UPLOADED } from "../../src/components/profiles/detours";
import { idOf } from "../../src/manifest";
import { GATEWAY } from "../support/mesh";
import { blueprintOf, platform } from "../support/platform";
import { HAS_UPSTREAM, nextRelease, only } from "../support/upstream";

const LOGIN = { certManager: true, istio: true, gateway: true, dex: true, oauth2Proxy: true };
const configOf = (team = {}, profiles = {}, rest = {}) => ({
  components: only({
    ...LOGIN,
    notebooks: true,
    profiles: { profiles: [{ name: "vision", owner: "ada@example.com", ...team }], ...profiles },
  }),
  ...rest,
});

test.each([
  [FAR_REACHING, "nginx.ingress.kubernetes.io/auth-url", true],
  [FAR_REACHING, "nginx.ingress.kubernetes.io/configuration-snippet", true],
  [FAR_REACHING, "nginx.ingress.kubernetes.io/rewrite-target", false],
  [FOR_THE_SUBMITTER, "spark.kubernetes.authenticate.driver.oauthTokenFile", true],
  [FOR_THE_SUBMITTER, "spark.kubernetes.namespace=other", true],
  [FOR_THE_SUBMITTER, "spark.kubernetes.authenticate.driver.mounted.oauthTokenFile", false],
  [FOR_THE_SUBMITTER, "spark.kubernetes.authenticate.driver.serviceAccountName", false],
  [NOT_UPLOADED, "s3a://bucket/a.py, local:///b.py", true],
  [NOT_UPLOADED, "s3a://bucket/a.py,file:///b.py", false],
])("pattern %# finds %s in %s", (pattern, text, isFound) => expect(new RegExp(pattern).test(text)).toBe(isFound));

describe.skipIf(!HAS_UPSTREAM)("a visitor's credentials", () => {
  test("stay only on the routes of the login, and on the one that leads back to the gateway", () => {
    const { objects, get } = platform({ gateway: { hostname: "ml.example.com", tls: { secretName: "a" } } });
    const keeping = objects.filter(
      ({ kind, spec }) => kind === "VirtualService" && spec.http.some(({ name }) => name === "kubeflow-login"),
    );
    expect(keeping.map(({ metadata }) => metadata.name).sort()).toEqual(["dex", "kserve-models", "oauth2-proxy"]);
    const [ours, paths] = ["credentials", "model-paths"].map((name) =>
      get(`EnvoyFilter/istio-system/kubeflow-${name}`),
    );
    expect(ours.spec.priority).toBeGreaterThan(paths.spec.priority ?? 0);
  });

  test("stay on those routes with an older Istio too, whose Lua reads a route's metadata under one name", () => {
    const [, { patch }] = platform(configOf()).get("EnvoyFilter/istio-system/kubeflow-credentials").spec.configPatches;
    expect(patch.value.metadata.filter_metadata).toEqual({ "envoy.filters.http.lua": { keeps_credentials: true } });
  });

  test("are taken off by gateway pods of somebody else's too, or by the owner of an existing mesh", () => {
    const ingress = { namespace: "edge", service: "proxy", serviceAccount: "proxy", selector: { role: "edge" } };
    const filter = platform(configOf({}, {}, { gateway: { ingress } })).get("EnvoyFilter/edge/kubeflow-credentials");
    expect(filter.spec.workloadSelector.labels).toEqual(ingress.selector);
    const { meshRequests } = blueprintOf({ components: only({ ...LOGIN, istio: { existing: {} } }) });
    expect(meshRequests[0].objects.map(idOf)).toContain("EnvoyFilter/istio-system/kubeflow-credentials");
  });

  test("cannot get past under another name", () => {
    const transform = ({ data }) => {
      if (data?.["oauth2_proxy.cfg"]) data["oauth2_proxy.cfg"] = 'cookie_name = "mine"';
    };
    expect(() => blueprintOf(configOf({}, {}, { transform }))).toThrow("cookie is now called mine");
  });
});

describe.skipIf(!HAS_UPSTREAM)("a profile", () => {
  const admins = ["ops@example.com"];

  test.each([
    [undefined, []],
    ["view", [{ to: expect.anything() }]],
    ["edit", [{ to: undefined }]],
  ])("lets an administrator whose own role is %s in from the gateway by %j", (role, rules) => {
    const { get } = platform(configOf({ contributors: role ? [{ email: admins[0], role }] : [] }, { admins }));
    const [policy, binding] = ["AuthorizationPolicy", "RoleBinding"].map((kind) =>
      get(`${kind}/vision/user-ops-example-com-clusterrole-admin`),
    );
    const fromGateway = policy.spec.rules.filter(({ from }) => from[0].source.principals.includes(GATEWAY));
    expect(fromGateway.map(({ to }) => ({ to }))).toEqual(rules);
    expect(["pulumi-kubeflow/no-member" in binding.metadata.annotations, binding.roleRef.name]).toEqual([
      !role,
      "kubeflow-admin",
    ]);
  });

  test.each([
    ["experiments", "experiments", "variables.home == request.namespace || (variables.home == 'kubeflow' &&"],
    ["trials", "trials", "in ['persistentvolume', 'role', 'rolebinding']"],
    ["spark", "sparkapplications", "object.spec.?mode.orValue('cluster') == 'cluster'"],
  ])("is held by the policy on %s, so that no controller acts for it with its own rights", (name, resource, rule) => {
    const { spec } = platform(configOf()).get(`ValidatingAdmissionPolicy/kubeflow-profile-${name}`);
    expect(spec.matchConstraints.resourceRules[0].resources).toEqual([resource]);
    expect(spec.validations.map(({ expression }) => expression)).toContainEqual(expect.stringContaining(rule));
  });

  test("that a user once made is judged as an administrator's when one restores it", () => {
    const { get } = platform(configOf());
    const [{ expression }] = get("ValidatingAdmissionPolicy/kubeflow-profile-former-names").spec.validations;
    expect(expression).toContain(`in object.metadata.annotations && ${IS_NO_ADMINISTRATOR.expression})`);
  });

  test("that is suspended denies in the mesh and gets no tokens, and no other does", () => {
    const ids = ["AuthorizationPolicy/vision/suspended", "ValidatingAdmissionPolicyBinding/kubeflow-profile-suspended"];
    const [policy, binding] = ids.map(platform(configOf({ suspend: true }, { admins })).get);
    expect(policy.spec).toMatchObject({ action: "DENY", rules: [{}, { when: [{ notValues: admins }] }] });
    expect(binding).toBeDefined();
    expect(ids.map(platform(configOf()).get)).toEqual([undefined, undefined]);
  });

  test("closes Knative's paths to this cluster's gateway, whether it is declared or not", () => {
    const ingress = { namespace: "edge", service: "proxy", serviceAccount: "proxy" };
    const { get, env } = platform({ gateway: { ingress } });
    const { objects } = JSON.parse(env("kubeflow/kubeflow-pipelines-profile-controller").PROFILE_SETTINGS);
    const [network, mesh] = ["NetworkPolicy", "AuthorizationPolicy"].map(
      (kind) => get(`${kind}/kubeflow-user-example-com/with-sidecar`).spec,
    );
    expect(mesh.rules[0].from[0].source.principals).toEqual(["cluster.local/ns/edge/sa/proxy"]);
    expect(objects.map(({ spec }) => spec)).toEqual(expect.arrayContaining([network, mesh]));
  });

  const ENFORCE = "pod-security.kubernetes.io/enforce";
  const podDefaults = [
    { name: "a", spec: { annotations: { "traffic.sidecar.istio.io/excludeInboundPorts": "8888" } } },
  ];
  const transform = ({ data }) => {
    if (data?.["namespace-labels.yaml"]) data["namespace-labels.yaml"] = `${ENFORCE}: privileged`;
  };
  test.each([
    [`profiles[0].labels["${ENFORCE}"]`, configOf({ labels: { [ENFORCE]: "privileged" } })],
    [`${ENFORCE}-version"]`, configOf({ labels: { [`${ENFORCE}-version`]: "v1.0" } })],
    ["defaults.labels", configOf({}, { defaults: { labels: { [ENFORCE]: "privileged" } } })],
    ["defaults.podDefaults[0]", configOf({}, { defaults: { podDefaults } })],
    ["which every profile gets", configOf({}, {}, { transform })],
    ["profiles-namespace-labels-data", configOf({}, {}, { ...nextRelease(), transform })],
  ])("is lifted out of its walls only by name: %s", (where, config) => {
    expect(() => blueprintOf(config)).toThrow(where);
    blueprintOf({ ...config, allowUnsafe: ["privilegedProfile"] });
  });

  test("may have labels that only warn, or that pin today's policy", () => {
    const labels = { "pod-security.kubernetes.io/warn": "privileged", [`${ENFORCE}-version`]: "v1.31" };
    expect(platform(configOf({ labels })).get("Profile/vision")).toBeDefined();
  });
});

describe.skipIf(!HAS_UPSTREAM)("version 2 of the profile controller", () => {
  const next = (rest = {}) => platform(configOf({}, {}, { ...nextRelease(), ...rest }));
  const flagsOf = ({ pod }) =>
    pod("kubeflow/profiles-deployment").containers.find(({ name }) => name === "manager").args;

  test("takes no connection to kfam from the gateway's namespace, and keeps its metrics off", () => {
    const made = next();
    expect(made.get("NetworkPolicy/kubeflow/profiles-kfam").spec.ingress.map(({ from }) => from)).toEqual([
      [{ podSelector: {} }],
    ]);
    expect(flagsOf(made)).toContain("--metrics-bind-address=0");
  });

  test("serves the metrics that `monitoring` scrapes, and is told once to elect a leader", () => {
    const made = next({ monitoring: true, highAvailability: true });
    const { annotations } = made.get("Deployment/kubeflow/profiles-deployment").spec.template.metadata;
    expect(flagsOf(made).filter((flag) => /metrics|leader/.test(flag))).toEqual([
      "--leader-elect",
      `--metrics-bind-address=:${annotations["prometheus.io/port"]}`,
    ]);
  });
});
