const database = { host: "db.example.com", port: 3307, username: "kubeflow", password: "p@ss: 'word" };
export const oidc = { issuer: "https://login.example.com", clientId: "kubeflow", clientSecret: 's3cret: "x' };

/** Settings that between them change every place that any setting changes. */
export const VARIANTS = {
  gateway: {
    gateway: {
      name: "edge",
      namespace: "entrance",
      hostname: "ml.example.com",
      serviceType: "LoadBalancer",
      annotations: { "example.com/internal": "true" },
      tls: { issuer: { name: "ca" } },
    },
    images: {
      registry: "reg.local:5000/kf",
      pullSecrets: ["given", { name: "made", dockerConfigJson: '{"auths":{}}' }],
    },
    clusterDomain: "corp.internal",
    distribution: "aks",
    scheduling: {
      nodeSelector: { pool: "platform" },
      tolerations: [{ key: "pool", operator: "Exists" }],
      resources: { "ml-pipeline": { limits: { memory: "2Gi" } } },
    },
    storage: { className: "standard" },
    components: {
      dex: { users: [{ email: "ada@example.com" }], connectors: [{ id: "corp", ...oidc }] },
      oauth2Proxy: {
        emailDomains: ["example.com"],
        serviceAccountTokens: { issuer: "https://oidc.example.com/id", jwksUri: "https://oidc.example.com/keys" },
      },
      kueue: { defaultQueue: { cpu: 4, memory: "8Gi", gpu: 1 }, cohorts: [{ name: "all" }] },
      profiles: {
        profiles: [
          {
            name: "team",
            owner: "ada@example.com",
            contributors: [{ email: "bo@example.com", role: "view" }],
            quota: { cpu: 8 },
            clusterQueue: "default",
            pipelinesToken: true,
          },
        ],
      },
      notebooks: { jupyterImages: ["example.com/lab:1"], culling: { idleMinutes: 60 } },
      pipelines: { database, objectStoreSize: "50Gi" },
      katib: { database },
      modelRegistry: { databaseSize: "5Gi" },
      tensorboards: false,
      volumes: false,
    },
  },
  existingMesh: {
    gateway: {
      hostname: "ml.example.com",
      ingress: { namespace: "entrance", service: "proxy", serviceAccount: "proxy", selector: { role: "edge" } },
      tls: { secretName: "wildcard" },
    },
    distribution: "openshift",
    components: {
      istio: { existing: { namespace: "mesh", trustDomain: "mesh.example" }, scopeGatewayToNamespace: true },
      certManager: { existing: {} },
      oauth2Proxy: { oidc, allowedGroups: ["ml"] },
    },
  },
};
