import { describe, expect, test } from "vitest";
import { passes } from "../support/mesh";
import { blueprintOf, platform } from "../support/platform";
import { HAS_UPSTREAM, only, releaseAt } from "../support/upstream";
import { oidc } from "../support/variants";

const base = { certManager: true, istio: true, gateway: true };
const login = { ...base, dex: true, oauth2Proxy: true };
const of = (components, rest = {}) => ({ allowUnsafe: [], components: only(components), ...rest });
const secured = { gateway: { hostname: "ml.example.com", tls: { secretName: "tls" } } };
const keyed = { objectStore: { host: "s3.example.com", bucket: "runs", accessKey: "a", secretKey: "b" } };
const team = (name, rest = {}) => ({ name, owner: "ada@example.com", ...rest });
const withTeams = (profiles, rest = {}) => of({ ...login, profiles: { profiles }, ...rest });
const storeKey = { name: "AWS_SECRET_ACCESS_KEY", value: ["minio", 123].join("") };
const withStoreKey = [{ op: "add", path: "/spec/template/spec/containers/0/env/-", value: storeKey }];

describe.skipIf(!HAS_UPSTREAM)("an unsafe platform", () => {
  test.each([
    ["noLogin", "components.oauth2Proxy", of({ ...base, katib: true })],
    ["plainHttp", "gateway.tls", of(login, { gateway: { hostname: "ml.example.com" } })],
    ["plainHttp", "gateway.tls", of(login, { gateway: { serviceType: "NodePort" } })],
    ["anyAccount", "`emailDomains`", of({ ...base, oauth2Proxy: { oidc, emailDomains: ["*"] } }, secured)],
    ["anyAccount", "`allowedGroups`", of({ ...login, dex: { connectors: [{ id: "a", ...oidc }] } }, secured)],
    ["sharedStoreKey", "objectStore.accessKey", of({ ...login, pipelines: keyed })],
    [
      "publishedCredentials",
      "users[0].password",
      of({ ...login, dex: { users: [{ email: "a@b.c", password: "1234".repeat(2) }] } }),
    ],
    [
      "publishedCredentials",
      "Deployment/auth/dex",
      of(login, { patches: [{ target: { kind: "Deployment", name: "dex" }, patch: withStoreKey }] }),
    ],
  ])("is refused until %s is chosen, and the error names %s", (choice, setting, config) => {
    expect(() => blueprintOf(config)).toThrow(setting);
    expect(() => blueprintOf(config)).toThrow(`add ${choice} to`);
    blueprintOf({ ...config, allowUnsafe: [choice] });
  });

  test("is what a release with one key for all profiles gives", () =>
    expect(() => blueprintOf({ ...releaseAt("v1.10.2"), allowUnsafe: [] })).toThrow("MinIO's one key"));

  test.each([{}, { hostname: "http://ml.example.com" }, { hostname: "localhost:8080" }])(
    "is not what the gateway %j gives",
    (gateway) => expect(blueprintOf(of(login, { gateway })).warnings).toEqual([]),
  );
});

describe.skipIf(!HAS_UPSTREAM)("the gateway", () => {
  test.each([
    [{ hostname: "http://ml.example.com" }, [80], undefined],
    [{ hostname: "ml.example.com:8443", tls: { secretName: "tls" } }, [80, 443, 8443], undefined],
    [{ hostname: "ml.example.com", tls: { external: true } }, [443], [80]],
  ])("with %j publishes only %j", (gateway, outside, inside) => {
    const { get } = platform(of(base, { gateway: { ...gateway, serviceType: "LoadBalancer" } }));
    const portsOf = (name) => get(`Service/istio-system/${name}`)?.spec.ports.map(({ port }) => port);
    expect([portsOf("istio-ingressgateway"), portsOf("istio-ingressgateway-internal")]).toEqual([outside, inside]);
  });

  test("holds a token to the domains and the verified email that a login needs", () => {
    const conditionsOf = (provider) => {
      const { get } = platform(
        of({ ...base, oauth2Proxy: { oidc: provider, emailDomains: ["Corp.example", ".b.example"] } }, secured),
      );
      return get("AuthorizationPolicy/istio-system/istio-ingressgateway-require-jwt").spec.rules.flatMap(
        ({ when = [] }) => when,
      );
    };
    const domains = {
      key: "request.auth.claims[email]",
      notValues: ["*@Corp.example", "*@corp.example", "*.b.example"],
    };
    expect(conditionsOf(oidc)).toEqual([
      domains,
      { key: "request.headers[kubeflow-email-verified]", values: ["false"] },
    ]);
    expect(conditionsOf({ ...oidc, trustUnverifiedEmail: true })).toEqual([domains]);
  });

  test("takes a service account's token only if it is meant for the cluster", () => {
    const { get } = platform(of({ ...login, oauth2Proxy: { serviceAccountTokens: { issuer: oidc.issuer } } }));
    const [{ audiences }] = get("RequestAuthentication/istio-system/m2m-token-issuer").spec.jwtRules;
    expect(audiences).toEqual([oidc.issuer, "https://kubernetes.default.svc"]);
  });

  test("refuses a model's request that did not arrive over TLS", () => {
    const { get } = platform(of({ ...login, kserve: true }, secured));
    const [{ to, when }] = get("AuthorizationPolicy/istio-system/kserve-models-https-only").spec.rules;
    const { ports } = get("Service/istio-system/istio-ingressgateway").spec;
    expect(to[0].operation).toEqual({
      hosts: ["*.ml.example.com", "*.ml.example.com:80"],
      ports: [String(ports.find(({ port }) => port === 80).targetPort)],
    });
    const [[name, value]] = Object.entries(
      get("VirtualService/kubeflow/kserve-models").spec.http[0].headers.request.set,
    );
    expect(when).toEqual([{ key: `request.headers[${name}]`, notValues: [value] }]);
  });

  test("keeps an annotation that is the default domain", () => {
    const { get } = platform(
      of(base, { clusterDomain: "corp.internal", gateway: { annotations: { zone: "cluster.local" } } }),
    );
    expect(get("Service/istio-system/istio-ingressgateway").metadata.annotations.zone).toBe("cluster.local");
  });
});

describe.skipIf(!HAS_UPSTREAM)("between profiles", () => {
  const contributors = [{ email: "bo@example.com", role: "view" }];
  const ours = HAS_UPSTREAM
    ? platform(withTeams([team("vision", { contributors })], { pipelines: true, dashboard: true, modelRegistry: true }))
    : (undefined as never);
  const rulesOf = (id) => ours.get(`AuthorizationPolicy/${id}`).spec.rules;
  const from = (account) => [{ source: { principals: [`cluster.local/ns/kubeflow/sa/${account}`] } }];
  const to = (port) => [{ operation: { ports: [port] } }];
  const HOOK = "kubeflow-pipelines-profile-controller";

  test("SeaweedFS admits its S3 port, and the hook only metacontroller", () => {
    const [anybody, ...rest] = rulesOf("kubeflow/seaweedfs-service");
    const bucket = ["/mlpipeline", "/mlpipeline/*"];
    expect(anybody.to.map(({ operation }) => operation)).toEqual([
      { ports: ["8333"], methods: ["GET", "HEAD"], paths: ["/", "/status"] },
      { ports: ["8333"], methods: ["GET", "HEAD", "POST"], paths: bucket },
      { ports: ["8333"], methods: ["PUT", "DELETE"], paths: [bucket[1]], notPaths: ["/mlpipeline/", "/mlpipeline//*"] },
    ]);
    const principals = [HOOK, "ml-pipeline"].map((account) => `cluster.local/ns/kubeflow/sa/${account}`);
    expect(rest).toEqual([
      { from: [{ source: { principals } }], to: to("8333") },
      { from: from(HOOK), to: to("8111") },
    ]);
    const { workloadSelector, configPatches } = ours.get("EnvoyFilter/kubeflow/seaweedfs-listings").spec;
    expect([workloadSelector.labels.app, configPatches[0].match.listener.portNumber]).toEqual(["seaweedfs", 8333]);
    expect(ours.env("kubeflow/seaweedfs")).toMatchObject({ S3_IAM: "false", MASTER_TELEMETRY: "false" });
    expect(rulesOf(`kubeflow/${HOOK}`)).toEqual([{ from: from("meta-controller-service") }]);
    for (const id of [`Deployment/kubeflow/${HOOK}`, "StatefulSet/kubeflow/metacontroller"])
      expect(ours.get(id).spec.template.metadata.labels["sidecar.istio.io/inject"]).toBe("true");
  });

  test("nobody reaches the visualization server, and the gateway only reads metadata", () => {
    expect(rulesOf("kubeflow/ml-pipeline-visualizationserver")).toBeUndefined();
    const routed = ours.get("VirtualService/kubeflow/metadata-grpc").spec.http.filter(({ route }) => route);
    expect(routed.flatMap(({ match }) => match)).toEqual([
      { uri: { prefix: "/ml_metadata.MetadataStoreService/Get" } },
    ]);
  });

  test.each(["ClusterRole/ml-pipeline-ui", "Role/kubeflow/ml-pipeline-ui", "Role/kubeflow/centraldashboard"])(
    "%s opens no Secret",
    (id) => expect(JSON.stringify(ours.get(id).rules)).not.toMatch(/secrets|exec/),
  );

  test("a viewer reaches no notebook's port, and only an editor creates what runs code", () => {
    const [rule] = rulesOf("vision/user-bo-example-com-clusterrole-view");
    expect(rule.to.flatMap(({ operation }) => operation.ports)).toEqual(["6006", "8080"]);
    const creatable = (role) =>
      ours
        .get(`ClusterRole/aggregate-to-kubeflow-pipelines-${role}`)
        .rules.filter(({ verbs }) => verbs.includes("create"))
        .flatMap(({ resources }) => resources);
    expect(creatable("view")).toEqual([]);
    expect(creatable("edit")).toEqual(expect.arrayContaining(["viewers", "visualizations"]));
  });

  test("a host is held against the name of every profile, and refused while those are unknown", () => {
    const [policy, binding] = ["", "Binding"].map(
      (end) => ours.get(`ValidatingAdmissionPolicy${end}/kubeflow-profile-hosts`).spec,
    );
    expect(policy.validations.map(({ expression }) => expression)).toEqual([
      expect.stringContaining("request.namespace"),
      expect.stringContaining("params.metadata.name"),
    ]);
    expect(binding).toMatchObject({ validationActions: ["Deny"], paramRef: { parameterNotFoundAction: "Deny" } });
  });

  test("no profile is made through the dashboard but by its script for selfService", () => {
    const open = platform(of({ ...login, profiles: { selfService: true }, dashboard: true }));
    for (const { objects, get } of [ours, open])
      expect(passes(objects, get("Deployment/kubeflow/profiles-deployment"), 8081, "POST /kfam/v1/profiles")).toBe(
        false,
      );
    expect([ours, open].map(({ get }) => get("ClusterRole/dashboard-self-service") !== undefined)).toEqual([
      false,
      true,
    ]);
    expect(open.env("kubeflow/centraldashboard").REGISTRATION_FLOW).toBe("true");
  });

  test("the model registry admits no stranger, and its bindings name the real account", () => {
    expect(rulesOf("vision/model-registry-service")).toEqual([{ from: from("model-registry-ui") }]);
    expect(ours.get("NetworkPolicy/vision/model-registry-db").spec.ingress).toEqual([
      { from: [{ podSelector: { matchLabels: { component: "model-registry-server" } } }] },
    ]);
    const subjects = ours.objects.filter(({ kind }) => kind === "ClusterRoleBinding").flatMap((each) => each.subjects);
    expect(subjects.filter(({ name }) => name === "model-registry-ui").map(({ namespace }) => namespace)).toEqual(
      Array(3).fill("kubeflow"),
    );
  });

  test("a listed profile's account is in the plan with no annotation, so that removing the last is an update", () =>
    expect(ours.get("ServiceAccount/vision/default-editor")).toBeDefined());

  const users = (...names) => ({ users: names.map((name) => ({ email: `${name}@example.com` })) });
  test.each([
    ["profiles.profiles: is required", of({ ...login, dex: users("aaron", "ada"), profiles: true })],
    ["modelRegistry.namespace: is required", withTeams([team("ads"), team("vision")], { modelRegistry: true })],
    ["owner: the user logs in as Ada@example.com", withTeams([team("a")], { dex: users("Ada") })],
    ["owner: must be an email address", withTeams([team("a", { owner: "jsmith" })])],
    ['name: "kubeflow-admin"', withTeams([team("kubeflow-admin")])],
    [
      "profiles.selfService: could leave",
      of({ ...login, profiles: { selfService: true }, jobset: true, trainer: true }),
    ],
    ["emailDomains: no user's address", of({ ...login, oauth2Proxy: { emailDomains: ["corp.example"] } })],
  ])("%s", (message, config) => expect(() => blueprintOf(config)).toThrow(message));

  test("an owner may be a name where the login has a userClaim", () => {
    const oauth2Proxy = { oidc: { ...oidc, userClaim: "preferred_username" }, allowedGroups: ["ml"] };
    const { get } = platform(
      of({ ...base, oauth2Proxy, profiles: { profiles: [team("a", { owner: "jsmith" })] } }, secured),
    );
    expect(get("Profile/a").spec.owner.name).toBe("jsmith");
  });

  test.each(["gpu", "nvidia.com/gpu", "limits.nvidia.com/gpu"])(
    "a quota on %s is one that Kubernetes counts",
    (name) => {
      const { get } = platform(withTeams([team("a", { quota: { [name]: 4 } })]));
      expect(get("Profile/a").spec.resourceQuotaSpec.hard).toEqual({ "requests.nvidia.com/gpu": "4" });
    },
  );

  test("a highest amount is not what every container asks for", () => {
    const { get } = platform(withTeams([team("a", { limitRange: { max: { memory: "64Gi", gpu: 2 } } })]));
    expect(get("LimitRange/a/quota-defaults").spec.limits[0]).toMatchObject({
      defaultRequest: { memory: "128Mi" },
      default: { "nvidia.com/gpu": "0" },
    });
  });
});
