import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { idOf } from "../../src/manifest/identity";
import { core } from "../support/objects";
import { blueprintOf, mentions, platform, withoutHookScript } from "../support/platform";
import { HAS_UPSTREAM, only } from "../support/upstream";
import { oidc, VARIANTS } from "../support/variants";

const everything = { modelRegistry: true, kueue: true, kuberay: true, trainingOperator: true };
const store = {
  host: "s3.example.com",
  port: "443",
  secure: true,
  region: "eu-west-1",
  bucket: "runs",
  accessKey: "a",
  secretKey: "b",
};

describe.skipIf(!HAS_UPSTREAM)("no leftover of the old value in the whole render", () => {
  test.each([
    ["gateway", { gateway: { name: "edge", namespace: "entrance" } }, /kubeflow-gateway/],
    [
      "gateway's pods",
      { gateway: { ingress: { namespace: "entrance", service: "proxy", serviceAccount: "proxy" } } },
      /istio-ingressgateway(-service-account|\.istio-system)/,
    ],
    [
      "registry",
      { images: { registry: "reg.local:5000/kf" } },
      /(?<!https?:\/\/[\w.]*)\b(ghcr|gcr|quay|docker|nvcr)\.io\/|registry\.k8s\.io|pkg\.dev\/|[iI]mage\\*" ?: ?\\*"(?!reg\.local|\{\{|proxyv2|pilot|enabled"|""|\\)[a-z]/,
    ],
    [
      "domain",
      { clusterDomain: "corp.internal", components: { ...everything, tensorboards: false, volumes: false } },
      /cluster\.local/,
    ],
  ])("%s", (_, settings, old) => {
    expect(mentions(platform({ components: everything }).objects, old).length).toBeGreaterThan(5);
    expect(mentions(platform({ components: everything, ...settings }).objects, old)).toEqual([]);
  });

  test("`images` lists what hides outside pod specs, with digests kept", () => {
    const moves = Object.fromEntries(
      blueprintOf({ images: { registry: "r.io/kf" } }).images.map(({ source, target }) => [
        source.replace(/[:@].*/, ""),
        target,
      ]),
    );
    for (const name of [
      "ghcr.io/kubeflow/kfp-driver",
      "quay.io/argoproj/argoexec",
      "docker.io/kserve/art-explainer",
      "docker.io/tensorflow/tensorflow",
      "docker.io/filebrowser/filebrowser",
      "ghcr.io/containerd/busybox",
      "ghcr.io/kubeflow/katib/suggestion-optuna",
      "docker.io/pytorch/pytorch",
    ]) {
      expect(moves[name]).toContain(`r.io/kf/${name.slice(name.indexOf("/") + 1)}`);
    }
    expect(moves["docker.io/istio/proxyv2"]).toContain("r.io/kf/istio-release/proxyv2");
    expect(moves["gcr.io/knative-releases/knative.dev/serving/cmd/queue"]).toMatch(/@sha256:[0-9a-f]{64}$/);
  });
});

describe.skipIf(!HAS_UPSTREAM)("login", () => {
  const https = { hostname: "ml.example.com", tls: { secretName: "tls" } };
  const internal = "http://dex.auth.svc.cluster.local:5556/dex";
  test.each([
    ["default", {}, {}, internal, "/oauth2/callback"],
    ["a host over HTTP", { gateway: { hostname: "ml.example.com" } }, {}, internal, "/oauth2/callback"],
    [
      "static users on another domain",
      { clusterDomain: "corp.internal" },
      { dex: { users: [{ email: "a@example.com" }] } },
      internal.replace("cluster.local", "corp.internal"),
      "/oauth2/callback",
    ],
    ["HTTPS", { gateway: https }, {}, "https://ml.example.com/dex", "https://ml.example.com/oauth2/callback"],
    [
      "a connector",
      { gateway: { hostname: "ml.example.com" } },
      { dex: { connectors: [{ id: "corp", ...oidc }] } },
      "http://ml.example.com/dex",
      "http://ml.example.com/oauth2/callback",
    ],
    [
      "direct OIDC",
      { gateway: https },
      { dex: false, oauth2Proxy: { oidc } },
      oidc.issuer,
      "https://ml.example.com/oauth2/callback",
    ],
  ])("%s: Dex, oauth2-proxy and Istio agree", (_, settings: any, components, issuer, redirect) => {
    const { get } = platform({
      ...settings,
      components: only({ istio: true, gateway: true, dex: true, oauth2Proxy: true, ...components }),
    });
    const option = (name) =>
      JSON.parse(
        new RegExp(`^${name} = (.*)$`, "m").exec(
          get("ConfigMap/oauth2-proxy/oauth2-proxy").data["oauth2_proxy.cfg"],
        )![1],
      );
    const value = (id, key) => get(id).stringData?.[key] ?? atob(get(id).data[key]);
    const [rule] = get("RequestAuthentication/istio-system/dex-jwt").spec.jwtRules;
    const client = ["client-id", "client-secret"].map((key) => value("Secret/oauth2-proxy/oauth2-proxy", key));
    expect(option("oidc_issuer_url")).toEqual(issuer);
    expect(rule.issuer).toEqual(issuer);
    expect(option("redirect_url")).toEqual(redirect);
    expect(option("relative_redirect_url")).toEqual(redirect.startsWith("/"));
    expect(get("ConfigMap/oauth2-proxy/oauth2-proxy-parameters").data.FORCE_HTTPS).toBe(
      String(settings.gateway === https),
    );
    if (issuer === oidc.issuer) {
      expect(get("Deployment/auth/dex")).toBeUndefined();
      expect(rule.audiences).toEqual([oidc.clientId]);
      expect(client[0]).toEqual(oidc.clientId);
      expect(option("skip_oidc_discovery")).toBe(false);
      return;
    }
    const dex = parse(get("ConfigMap/auth/dex").data["config.yaml"]);
    expect(dex.issuer).toEqual(issuer);
    expect(dex.staticClients[0].redirectURIs).toEqual([redirect]);
    expect(["OIDC_CLIENT_ID", "OIDC_CLIENT_SECRET"].map((key) => value("Secret/auth/dex-oidc-client", key))).toEqual(
      client,
    );
    expect(dex.staticPasswords.map(({ hashFromEnv }) => hashFromEnv)).toEqual(
      Object.keys(get("Secret/auth/dex-passwords").stringData ?? {}),
    );
    for (const { config } of dex.connectors ?? []) {
      expect(config.redirectURI).toBe(`${issuer}/callback`);
      expect(config.clientSecret).toBe("$CONNECTOR_CORP_SECRET");
    }
  });
});

describe.skipIf(!HAS_UPSTREAM)("each setting reaches every place", () => {
  test("of the platform's own gateway, storage, placement and teams", () => {
    const { get, pod, env, objects } = platform(VARIANTS.gateway);
    expect(get("Gateway/entrance/edge").spec.servers).toMatchObject([{ tls: { credentialName: "edge-tls" } }]);
    expect(get("Certificate/istio-system/edge-tls").spec.dnsNames).toEqual(["ml.example.com"]);
    expect(get("Service/istio-system/istio-ingressgateway").spec.type).toBe("LoadBalancer");
    expect(
      get("NetworkPolicy/istio-system/allow-outside-to-ingressgateway").spec.ingress[0].ports.map(({ port }) => port),
    ).toEqual([15021, 8080, 8443]);
    expect(
      objects.filter(
        ({ kind, spec }) =>
          kind === "VirtualService" &&
          !/^(\*\.)?ml\.example\.com entrance\/edge/.test(`${spec.hosts} ${spec.gateways}`),
      ),
    ).toEqual([]);
    expect(get("ConfigMap/kubeflow/notebook-controller-config").data).toMatchObject({
      ISTIO_HOST: "ml.example.com",
      ENABLE_CULLING: "true",
      CULL_IDLE_TIME: "60",
    });
    const withVolumes = platform({ gateway: { name: "edge", namespace: "entrance" } });
    expect(withVolumes.env("kubeflow/pvcviewer-controller-manager").ISTIO_GATEWAY).toBe("entrance/edge");
    expect(pod("kubeflow/ml-pipeline")).toMatchObject({
      nodeSelector: { pool: "platform" },
      imagePullSecrets: [{ name: "given" }, { name: "made" }],
      containers: [{ resources: { limits: { memory: "2Gi" } } }, { name: "guard" }],
    });
    expect(get("DaemonSet/kube-system/istio-cni-node").spec.template.spec.nodeSelector.pool).toBeUndefined();
    expect(
      objects
        .filter(({ kind, metadata }) => kind === "Secret" && metadata.name === "made")
        .map(({ metadata }) => metadata.namespace),
    ).toEqual(expect.arrayContaining(["kubeflow", "kube-system", "auth", "team"]));
    expect(get("PersistentVolumeClaim/kubeflow/seaweedfs-pvc").spec).toMatchObject({
      storageClassName: "standard",
      resources: { requests: { storage: "50Gi" } },
    });
    expect(objects.filter(({ metadata }) => /^(katib-)?mysql(-pv-claim)?$/.test(metadata.name)).map(idOf)).toEqual([]);
    expect(get("ConfigMap/kubeflow/pipeline-install-config").data).toMatchObject({
      dbHost: "db.example.com",
      mysqlPort: "3307",
    });
    expect(env("kubeflow/katib-db-manager")).toMatchObject({ KATIB_MYSQL_DB_HOST: "db.example.com" });
    expect(objects.filter(({ metadata }) => metadata.namespace === "team").map(({ kind }) => kind)).toEqual(
      expect.arrayContaining(["AuthorizationPolicy", "LocalQueue", "PodDefault", "RoleBinding", "Secret"]),
    );
    expect(get("Profile/team").spec.resourceQuotaSpec).toEqual({ hard: { cpu: "8" } });
    expect(get("Profile/kubeflow-user-example-com")).toBeUndefined();
    expect(get("RequestAuthentication/istio-system/m2m-token-issuer").spec.jwtRules[0].issuer).toBe(
      "https://oidc.example.com/id",
    );
    expect(
      get("MutatingWebhookConfiguration/istio-sidecar-injector").metadata.annotations["admissions.enforcer/disabled"],
    ).toBe("true");
    expect(mentions(objects, /p@ss|s3cret|auths\\"/)).toEqual([]);
  });

  test("of somebody else's mesh", () => {
    const { get, objects, blueprint } = platform(VARIANTS.existingMesh);
    expect(
      objects
        .filter(({ metadata }) => ["istio-system", "cert-manager"].includes(metadata.namespace ?? metadata.name))
        .map(idOf),
    ).toEqual([]);
    expect(
      objects
        .filter(({ kind }) => kind === "Gateway")
        .map(idOf)
        .sort(),
    ).toEqual([
      "Gateway/entrance/kubeflow-gateway",
      "Gateway/mesh/cluster-local-gateway",
      "Gateway/mesh/knative-local-gateway",
    ]);
    expect(get("AuthorizationPolicy/kubeflow/katib-ui").spec.rules[0].from[0].source.principals).toEqual([
      "mesh.example/ns/entrance/sa/proxy",
    ]);
    expect(get("NetworkPolicy/oauth2-proxy/allow-istio-ingressgateway").spec.ingress[0].from).toEqual([
      {
        namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "entrance" } },
        podSelector: { matchLabels: { role: "edge" } },
      },
    ]);
    expect(get("ConfigMap/knative-serving/config-istio").data).toEqual({
      "gateway.entrance.kubeflow-gateway": "proxy.entrance.svc.cluster.local",
      "local-gateway.mesh.knative-local-gateway": "knative-local-gateway.mesh.svc.cluster.local",
    });
    expect(blueprint.warnings.join()).toMatch(
      /extensionProviders[^]*namespace: entrance[^]*action: CUSTOM[^]*ml.example.com[^]*role: edge/,
    );
    expect(
      mentions(
        objects.filter(({ kind }) => kind === "Deployment"),
        /runAsUser|fsGroup"/,
      ),
    ).toEqual([]);
  });

  test("of an external object store", () => {
    const { blueprint } = platform({ components: { pipelines: { objectStore: { ...store, port: 443 } } } });
    const { objects } = blueprint.results.get("pipelines")!;
    expect(mentions(withoutHookScript(objects), /seaweedfs|minio:\/\/|s3.example.com:443/)).toEqual([]);
  });

  test("of plain HTTP, and of a distribution's CNI folders", () => {
    const { env, get } = platform({ gateway: { hostname: "ml.example.com" }, distribution: "gke" });
    expect(env("kubeflow/jupyter-web-app-deployment").APP_SECURE_COOKIES).toBe("false");
    expect(get("ConfigMap/kubeflow/kserve-models-web-app-config").data.APP_SECURE_COOKIES).toBe("false");
    expect(
      get("DaemonSet/kube-system/istio-cni-node").spec.template.spec.volumes.find(({ name }) => name === "cni-bin-dir")
        .hostPath.path,
    ).toBe("/home/kubernetes/bin");
    expect(() => blueprintOf({ distribution: "openshift" })).toThrow(/components.istio: .*cannot work on OpenShift/);
  });
});

describe("patches and transform", () => {
  const objects = [
    core("ConfigMap", "a", { data: { key: "1" } }),
    core("Pod", "p", {
      spec: {
        containers: [
          { name: "one", image: "a" },
          { name: "two", image: "b" },
        ],
      },
    }),
  ];
  const edited = (settings) =>
    platform({
      preset: "batch",
      components: { trainer: false, kueue: false, kuberay: false, trainingOperator: false },
      overlays: { own: { objects } },
      ...settings,
    });
  const patched = (kind, patch) => edited({ patches: [{ target: { kind }, patch }] });

  test("a strategic merge goes by the list's key, and a JSON patch by its path", () => {
    expect(
      patched("Pod", { spec: { containers: [{ name: "two", image: "c" }] } }).get("Pod/default/p").spec.containers,
    ).toEqual(
      expect.arrayContaining([
        { name: "one", image: "a" },
        { name: "two", image: "c" },
      ]),
    );
    expect(
      patched("ConfigMap", [{ op: "replace", path: "/data/key", value: "yes" }]).get("ConfigMap/default/a").data,
    ).toEqual({ key: "yes" });
    expect(patched("Pod", { $patch: "delete" }).objects).toHaveLength(1);
  });

  test("they come before planning", () => {
    const transform = (object) =>
      void (object.kind === "Pod" && (object.spec.volumes = [{ configMap: { name: "a" } }]));
    expect(edited({ transform }).blueprint.plan.steps.at(-1)!.needs).toHaveLength(1);
    expect(edited({ transform: ({ kind }) => (kind === "Pod" ? null : undefined) }).objects).toHaveLength(1);
  });

  test("one that matches nothing is an error", () => {
    expect(() => patched("Pods", {})).toThrow(/patches\[0\].target: matches no object.[^]*Did you mean "Pod"/);
    expect(() => edited({ scheduling: { resources: { q: {} } } })).toThrow(
      "scheduling.resources.q: there is no such workload",
    );
  });
});
