import { describe, expect, test } from "vitest";
import { Cluster } from "../../src/cluster/cluster";
import { connect } from "../../src/cluster/connection";
import { preflight } from "../../src/cluster/preflight";
import { amountOf } from "../../src/cluster/preflight/capacity";
import { judge, probe } from "../../src/cluster/probe";
import { readinessOf } from "../../src/cluster/readiness";
import { nextRoll } from "../../src/components/kueue/integrations";
import { shouldRetry } from "../../src/engine/register/retry";
import { core, definition, deployment, namespace, webhook, widget } from "../support/objects";
import { blueprintOf } from "../support/platform";
import { emptyListAt } from "../support/fake-cluster";
import { existing } from "../support/production";
import { HAS_UPSTREAM, only } from "../support/upstream";

/** A cluster that answers from a table of paths, allows everything, and has nothing else. */
function clusterOf(paths = {}) {
  const send = async (path, { method }: any = {}) => {
    const body = method === "POST" ? { status: { allowed: true } } : (paths[path.split("?")[0]] ?? emptyListAt(path));
    if (body instanceof Error) throw body;
    return { status: body?.code ?? (body ? 200 : 404), body };
  };
  return new Cluster({ server: "test", send });
}

describe("what a dry run proves", () => {
  const outcome = (verdict) =>
    verdict === undefined ? "nothing" : verdict.ok ? "answered" : verdict.final ? "final" : "wait";
  test.each([
    [201, { metadata: {} }, {}, "answered"],
    [409, { message: "already exists" }, {}, "answered"],
    [400, { message: 'admission webhook "w" denied the request' }, {}, "answered"],
    [400, { message: 'admission webhook "other" denied the request' }, {}, "nothing"],
    [500, { message: 'failed calling webhook "w": connection refused' }, {}, "wait"],
    [422, { message: "spec: Required value" }, {}, "nothing"],
    [422, { message: "spec: Required value" }, { mutating: true }, "answered"],
    [403, { message: 'User "a" cannot create resource "pods"' }, {}, "final"],
    [201, { metadata: {} }, { mark: "m" }, "wait"],
    [201, { metadata: { annotations: { m: "" } } }, { mark: "m" }, "answered"],
    [403, { message: 'serviceaccount "default" not found' }, { mark: "m" }, "wait"],
    [403, { message: "violates PodSecurity" }, { mark: "m" }, "final"],
  ])("%i %j at %j: %s", (status, body, gate, expected) =>
    expect(outcome(judge({ name: "w", mutating: false, ...gate }, { status, body }))).toBe(expected),
  );

  test.each([
    [{ caBundle: "" }, "no CA"],
    [{ rules: [] }, "rules"],
    [{ failurePolicy: "Ignore" }, "fails open"],
  ])("nothing, while the live webhook has %j", async (settings, why) => {
    const cluster = clusterOf({
      "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/w": webhook("w", "a/b", "/pods", settings),
    });
    const gate: any = {
      type: "webhook",
      name: "w.example.com",
      configuration: webhook("w", "a/b", "/pods"),
      samples: [widget("a/w")],
    };
    expect(await probe(cluster, gate)).toEqual({ ok: false, why: expect.stringContaining(why) });
  });
});

test.each([
  [{ observedGeneration: 2, updatedReplicas: 1, availableReplicas: 1, replicas: 1 }, true],
  [{ observedGeneration: 1, updatedReplicas: 1, availableReplicas: 1, replicas: 1 }, false],
  [{ observedGeneration: 2, updatedReplicas: 1, availableReplicas: 1, replicas: 2 }, false],
  [{ observedGeneration: 2, updatedReplicas: 1, replicas: 1 }, false],
])("a Deployment with the status %j is ready: %s", (status, ok) => {
  const live: any = { kind: "Deployment", metadata: { generation: 2 }, spec: { replicas: 1 }, status };
  expect(readinessOf({ object: deployment("a/b"), component: "own" }, live).ok).toBe(ok);
});

test("only an unreachable webhook is retried, and not for ever", () => {
  const [down, denied] = ['failed calling webhook "w"', 'admission webhook "w" denied the request'];
  expect([[down], [denied], [denied, down], Array(9).fill(down)].map(shouldRetry)).toEqual([true, false, false, false]);
});

test("Kueue's revision moves on an arrival and a return, and on nothing else", () => {
  const runs = [
    {},
    { ray: "1" },
    { ray: "1" },
    {},
    { ray: "1" },
    { ray: "2" },
    { ray: "2", torch: "1" },
    { torch: "1" },
  ];
  let roll = nextRoll(undefined, {});
  const moved = runs.map((arrivals: any) => roll.revision !== (roll = nextRoll(roll, arrivals)).revision);
  expect(moved).toEqual([false, true, false, false, true, true, true, false]);
});

test("quantities", () =>
  expect(["500m", "2", "1.5Gi", "1G", "100Ki", "1e3"].map(amountOf)).toEqual([
    0.5,
    2,
    1.5 * 2 ** 30,
    1e9,
    102400,
    1000,
  ]));

test("a kubeconfig that cannot be read is not replaced by the ambient one, nor quoted", async () => {
  await expect(connect({ kubeconfig: "/no/such/file" })).rejects.toThrow("There is no such file");
  await expect(connect({ kubeconfig: "token: hunter2\n  : [" })).rejects.toThrow(
    /^(?![^]*hunter2)[^]*not a valid kubeconfig/,
  );
});

describe.skipIf(!HAS_UPSTREAM)("preflight", () => {
  const problems = async (components, paths, extra = {}, formerNames: string[] = []) => {
    const blueprint = blueprintOf({ components: only(components), ...extra });
    const findings = await preflight({
      cluster: clusterOf({
        "/version": { gitVersion: "v1.34.0" },
        "/api/v1/namespaces": { items: [namespace("kube-system")] },
        ...paths,
      }),
      blueprint,
      owner: "p/s/ml",
      formerNames,
      resolve: async (text) => text,
    });
    return findings.filter(({ severity }) => severity === "error").map(({ problem, fix }) => `${problem} ${fix}`);
  };
  const serving = { istio: true, gateway: true, knative: true };

  test.each([
    { gitVersion: "v1.33.0-eks-abc" },
    { gitVersion: "v1.34.1-gke.100" },
    { gitVersion: "v1.33.4+k3s1" },
    { major: "1", minor: "33+" },
    { gitVersion: "v0.0.0-master", major: "1", minor: "33+" },
  ])("accepts %j", async (version) => expect(await problems(serving, { "/version": version })).toEqual([]));

  test("judges a version for each component", async () => {
    expect(await problems(serving, { "/version": { gitVersion: "v1.32.8-eks-abc" } })).toEqual([
      expect.stringMatching(/^knative needs Kubernetes 1.33 or later, and the cluster runs v1.32.8-eks-abc/),
    ]);
    expect(await problems({ istio: true }, { "/version": { gitVersion: "v1.32.8" } })).toEqual([]);
    expect(await problems({ istio: true }, { "/version": { gitVersion: "v1.11.1+icp-ee" } })).toHaveLength(2);
  });

  const crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
  const live = (owner, storedVersions = ["v1"]) => {
    const crd = {
      ...definition(),
      metadata: { name: "widgets.example.com", annotations: { "pulumi-kubeflow/owner": owner } },
      status: { storedVersions },
    };
    return { [crds]: { items: [crd] }, [`${crds}/widgets.example.com`]: crd };
  };
  const own = { overlays: { own: { objects: [definition()] } } };

  test("refuses a CRD that would lose a stored version", async () => {
    expect(await problems({}, live("p/s/ml"), own)).toEqual([]);
    expect(await problems({}, live("p/s/ml", ["v1beta1", "v1"]), own)).toEqual([
      expect.stringContaining("would lose v1beta1"),
    ]);
  });

  test("refuses another stack's object, and a rename with no alias", async () => {
    expect(await problems({}, live("p/other/ml"), own)).toEqual([
      expect.stringMatching(/belong to p\/other\/ml.*adopt: true/),
    ]);
    expect(await problems({}, live("p/s/old"), { ...own, adopt: true })).toEqual([
      expect.stringContaining('aliases: [{ name: "old" }]'),
    ]);
  });

  test("accepts a rename only with an alias of the name that owns the objects", async () => {
    expect(await problems({}, live("p/s/old"), own, ["older", "old"])).toEqual([]);
    expect(await problems({}, live("p/s/old"), own, ["older"])).toHaveLength(1);
  });

  /** A cluster that holds `present` in kube-system, and the settings that declare `wanted`. */
  const holding = (path, present, wanted, extra = {}) =>
    problems(
      {},
      { [path]: { items: [present] }, [`${path}/${present.metadata.name}`]: present },
      { overlays: { own: { objects: [wanted] } }, ...extra },
    );

  test("refuses to adopt an object that would have to be replaced", async () => {
    const [path, app] = ["/apis/apps/v1/namespaces/kube-system/deployments", deployment("kube-system/app")];
    const other = { ...app, spec: { ...app.spec, selector: { matchLabels: { app: "app", more: "yes" } } } };
    expect(await holding(path, app, app, { adopt: true })).toEqual([]);
    expect(await holding(path, other, app, { adopt: true })).toEqual([
      expect.stringContaining("Deployment/kube-system/app cannot be adopted: its spec.selector differs"),
    ]);
  });

  test("refuses a change that would replace a claim", async () => {
    const path = "/api/v1/namespaces/kube-system/persistentvolumeclaims";
    const metadata = { annotations: { "pulumi-kubeflow/owner": "p/s/ml" } };
    const claim = (mode) =>
      core("PersistentVolumeClaim", "kube-system/data", { metadata, spec: { accessModes: [mode] } });
    expect(await holding(path, claim("ReadWriteOnce"), claim("ReadWriteOnce"))).toEqual([]);
    expect(await holding(path, claim("ReadWriteOnce"), claim("ReadWriteMany"))).toEqual([
      expect.stringContaining("and its data, to change its spec.accessModes"),
    ]);
  });

  test("refuses to remove a CRD that holds users' objects, even when nothing else stays", async () => {
    const widgets = { "/apis/example.com/v1/widgets": { items: [widget("a/theirs")] } };
    expect(await problems({}, live("p/s/ml"))).toEqual([]);
    expect(await problems({}, { ...live("p/s/ml"), ...widgets })).toEqual([
      expect.stringContaining("and with it Widget/a/theirs"),
    ]);
    expect(await problems({}, { ...live("p/s/ml"), ...widgets }, { protectData: false })).toEqual([]);
  });

  const ours = { annotations: { "pulumi-kubeflow/owner": "p/s/ml" } };
  const leaving = { "/api/v1/namespaces": { items: [core("Namespace", "a", { metadata: ours })] } };

  test("refuses to remove a namespace that holds anything of another stack's", async () => {
    const holds = (metadata) => ({
      ...leaving,
      "/api/v1/namespaces/a/secrets": { items: [core("Secret", "a/s", { metadata })] },
    });
    expect(await problems({}, holds(ours))).toEqual([]);
    expect(await problems({}, holds({ annotations: { "pulumi-kubeflow/owner": "p/other/ml" } }))).toEqual([
      expect.stringContaining("Namespace/a, and with it Secret/a/s"),
    ]);
  });

  test.each([
    "/api/v1/persistentvolumeclaims",
    "/api/v1/namespaces/a/secrets",
    "/apis/kubeflow.org/v1/profiles",
    "/apis/example.com/v1/widgets",
    crds,
  ])("fails with the real cause if it cannot list %s", async (path) => {
    const cluster = (answer) => ({ ...leaving, ...live("p/s/ml"), [path]: answer });
    expect(await problems({}, cluster({ code: 503, message: "etcd is down" }))).toEqual([
      expect.stringContaining("could not run: etcd is down"),
    ]);
    await expect(problems({}, cluster(new TypeError("a fault of ours")))).rejects.toThrow("a fault of ours");
  });
});

describe.skipIf(!HAS_UPSTREAM)("a Secret that the user provides", () => {
  const warnings = async (settings, secrets = {}) => {
    const blueprint = blueprintOf({
      ...settings,
      components: only({ istio: true, gateway: true, ...settings.components }),
    });
    const paths = Object.entries(secrets).map(([id, data]) => [
      `/api/v1/namespaces/${id.replace("/", "/secrets/")}`,
      core("Secret", id, { data }),
    ]);
    const cluster = clusterOf({ "/version": { gitVersion: "v1.34.0" }, ...Object.fromEntries(paths) });
    const findings = await preflight({ cluster, blueprint, resolve: async (text) => text });
    return findings.filter(({ check }) => /Secrets$/.test(check)).map(({ problem }) => problem);
  };

  test("for a credential is named while it is missing", async () =>
    expect(await warnings({ components: { dex: { clientSecret: existing("vault", "a") } } })).toEqual([
      "components.dex.clientSecret: names the Secret auth/vault, but there is no such Secret.",
    ]));

  test("for TLS is named until it has both its keys", async () => {
    const gateway = { tls: { privateKey: existing("own", "tls.key") } };
    expect(await warnings({ gateway: { tls: { secretName: "own" } } })).toEqual([
      "gateway.tls.secretName: names the Secret istio-system/own, but there is no such Secret.",
    ]);
    expect(await warnings({ gateway }, { "istio-system/own": { "tls.key": "YQ==" } })).toEqual([
      "gateway.tls.privateKey: names the Secret istio-system/own, but it has no value under the key tls.crt.",
    ]);
    expect(await warnings({ gateway }, { "istio-system/own": { "tls.key": "YQ==", "tls.crt": "YQ==" } })).toEqual([]);
  });

  test("for pulling images is named with the namespaces that lack it", async () => {
    const images = { pullSecrets: ["own", { name: "made", dockerConfigJson: "{}" }] };
    expect(await warnings({ images }, { "kube-system/own": { ".dockerconfigjson": "e30=" } })).toEqual([
      "The pull secret own is missing, or has no key .dockerconfigjson, in istio-system.",
    ]);
  });
});
