import fc from "fast-check";
import { oidc } from "./variants";

const pick = (...values) => fc.constantFrom(...values);
/** Each key is left out about half of the time. */
const some = (shape) => fc.record(shape, { requiredKeys: [], noNullPrototype: true });
const all = (shape) => fc.record(shape, { noNullPrototype: true });
const onOr = (settings) => fc.oneof(pick(true), settings);

const database = pick({ host: "db.example.com", username: "kubeflow", password: "p@ss: 'word ((kubeflow:a))" });
const size = pick("5Gi", "1Ti");
const profile = fc.record(
  {
    name: pick("team", "research"),
    owner: pick("ada@example.org"),
    contributors: pick([{ email: "a.b@example.org" }, { email: "a-b@example.org", role: "view" }]),
    quota: pick({ cpu: 8, memory: "32Gi" }, { "limits.cpu": "500m", "requests.nvidia.com/gpu": 1 }),
  },
  { requiredKeys: ["name", "owner"], noNullPrototype: true },
);

const common = {
  images: some({
    registry: pick("reg.local:5000/kf", "mirror.example.org"),
    pullSecrets: pick(["login"], [{ name: "login", dockerConfigJson: '{"auths":{}}' }]),
  }),
  clusterDomain: pick("corp.internal"),
  distribution: pick("gke", "eks", "aks", "k3s"),
  scheduling: some({ nodeSelector: pick({ pool: "platform" }), tolerations: pick([{ operator: "Exists" }]) }),
  storage: pick({ className: "fast" }),
  gates: fc.boolean(),
  protectData: fc.boolean(),
  timeoutSeconds: pick(60),
  patches: pick([{ target: { kind: "Deployment" }, patch: { spec: { revisionHistoryLimit: 3 } } }]),
  overlays: pick({ own: { objects: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "own" } }] } }),
};

const gateway = some({
  name: pick("edge"),
  namespace: pick("entrance"),
  hostname: pick("ml.example.org", "ml.example.org:31443", "192.0.2.7", "[2001:db8::7]:8443", "ml"),
  serviceType: pick("ClusterIP", "NodePort", "LoadBalancer"),
  tls: pick({ secretName: "tls" }, { issuer: { name: "ca" } }, { external: true }),
});

const jobs = {
  trainer: onOr(some({ version: pick("2.1", "2.2", "2.3"), namespace: pick("training"), runtimes: pick("none") })),
  kueue: onOr(some({ namespace: pick("queues"), defaultQueue: pick({ cpu: 4, memory: "8Gi" }) })),
  kuberay: onOr(some({ namespace: pick("ray") })),
  trainingOperator: fc.boolean(),
};

const mesh = {
  istio: pick(true, true, { scopeGatewayToNamespace: true }, { existing: { namespace: "mesh" } }),
  certManager: pick(true, { existing: {} }),
};

const apps = {
  dex: onOr(some({ users: pick([{ email: "ada@example.org" }]), connectors: pick([], [{ id: "corp", ...oidc }]) })),
  oauth2Proxy: onOr(some({ emailDomains: pick(["example.org"]), serviceAccountTokens: pick({ issuer: oidc.issuer }) })),
  pipelines: fc.oneof(fc.boolean(), all({ database }), some({ databaseSize: size, objectStoreSize: size })),
  katib: fc.oneof(fc.boolean(), all({ database }), all({ databaseSize: size })),
  notebooks: onOr(some({ jupyterImages: pick(["lab.example.org/lab:1"]), culling: pick({ idleMinutes: 60 }) })),
  profiles: onOr(all({ profiles: fc.array(profile, { maxLength: 1 }) })),
  modelRegistry: fc.oneof(fc.boolean(), all({ databaseSize: size })),
  ...Object.fromEntries(["kserve", "sparkOperator", "tensorboards", "volumes"].map((key) => [key, fc.boolean()])),
};

const stack = (preset, settings) => some(settings).map((drawn) => ({ preset, crdDescriptions: false, ...drawn }));

/** Configs in which each value is valid by itself. Some combinations are not, and must be refused by name. */
export const configs: fc.Arbitrary<any> = fc.oneof(
  {
    weight: 3,
    arbitrary: stack("all-in-one", { ...common, gateway, components: some({ ...mesh, ...jobs, ...apps }) }),
  },
  { weight: 1, arbitrary: stack("trainer", { ...common, gateway, components: some({ ...mesh, ...jobs }) }) },
  { weight: 1, arbitrary: stack("batch", { ...common, components: some(jobs) }) },
);
