import { describe, expect, test } from "vitest";
import { CATALOG } from "../../src/components";
import { idOf, keyOf } from "../../src/manifest/identity";
import { describePlan, longestChain, toMermaid } from "../../src/plan/explain";
import { plan } from "../../src/plan/planner";
import { closingGates } from "../../src/plan/samples";
import {
  access,
  certManager,
  core,
  definition,
  deployment,
  namespace,
  object,
  service,
  webhook,
  widget,
} from "../support/objects";

const planOf = (...objects) =>
  plan({ objects: objects.flat().map((each) => ({ object: each, component: "test" })), facts: CATALOG.facts });
const waitsFor = (result, later, first) => result.graph.closure([keyOf(later)]).has(keyOf(first));
const gatesOf = (result, each) => result.steps.find(({ key }) => key === keyOf(each)).gates;

const app = deployment("a/app");
const backend = [service("h/hook"), deployment("h/hook")];
const rights = (verbs) => access("a/app", [{ apiGroups: ["example.com"], resources: ["widgets"], verbs }] as any);
const controller = deployment("a/app", { serviceAccountName: "app" });
const certificate = certManager("Certificate", "a/tls", { secretName: "tls", issuerRef: { name: "ca" } });
const conversion = { strategy: "Webhook", webhook: { clientConfig: { service: { namespace: "h", name: "hook" } } } };
const policy = (podSelector) => object("networking.k8s.io/v1", "NetworkPolicy", "a/policy", { spec: { podSelector } });
const container = (rest) => ({ containers: [{ name: "main", ...rest }] });

describe("each rule orders its pair", () => {
  test.each([
    ["a namespace, its contents", namespace("a"), app, []],
    ["a CRD, its instance", definition(), widget("a/w"), []],
    ["a CRD, a controller whose RBAC names it", definition(), controller, rights(["list"])],
    ["a role, its binding", rights([])[1], rights([])[2], []],
    [
      "a role, the one that aggregates it",
      object("rbac.authorization.k8s.io/v1", "ClusterRole", "part", { metadata: { labels: { into: "all" } } }),
      object("rbac.authorization.k8s.io/v1", "ClusterRole", "all", {
        aggregationRule: { clusterRoleSelectors: [{ matchLabels: { into: "all" } }] },
      }),
      [],
    ],
    ["an account, its binding", rights([])[0], rights([])[2], []],
    ["a binding, the workload", rights([])[2], controller, []],
    [
      "a ConfigMap, the pod that mounts it",
      core("ConfigMap", "a/c"),
      deployment("a/app", { volumes: [{ configMap: { name: "c" } }] }),
      [],
    ],
    [
      "a Secret, a projection of it",
      core("Secret", "a/s"),
      deployment("a/app", { volumes: [{ projected: { sources: [{ secret: { name: "s" } }] } }] }),
      [],
    ],
    [
      "a Secret, the pod that reads it",
      core("Secret", "a/s"),
      deployment("a/app", container({ env: [{ valueFrom: { secretKeyRef: { name: "s" } } }] })),
      [],
    ],
    ["a pull secret, the pod", core("Secret", "a/s"), deployment("a/app", { imagePullSecrets: [{ name: "s" }] }), []],
    [
      "a claim, the pod",
      core("PersistentVolumeClaim", "a/p"),
      deployment("a/app", { volumes: [{ persistentVolumeClaim: { claimName: "p" } }] }),
      [],
    ],
    [
      "a storage class, the claim",
      object("storage.k8s.io/v1", "StorageClass", "fast"),
      core("PersistentVolumeClaim", "a/p", { spec: { storageClassName: "fast" } }),
      [],
    ],
    [
      "a priority class, the pod",
      object("scheduling.k8s.io/v1", "PriorityClass", "high"),
      deployment("a/app", { priorityClassName: "high" }),
      [],
    ],
    ["a network policy, its pods", policy({ matchLabels: { app: "app" } }), app, []],
    ["a quota, the pods", core("ResourceQuota", "a/q"), app, []],
    ["an issuer, the certificate", certManager("Issuer", "a/ca", {}), certificate, []],
    [
      "a certificate, the pod that mounts it",
      certificate,
      deployment("a/app", { volumes: [{ secret: { secretName: "tls" } }] }),
      [],
    ],
    [
      "a certificate, the webhook that trusts it",
      certificate,
      webhook("w", "h/hook", "/pods", { annotations: { "cert-manager.io/inject-ca-from": "a/tls" } }),
      [],
    ],
    [
      "a webhook's backend, what it admits",
      backend[1],
      widget("a/w"),
      [backend[0], webhook("w", "h/hook", "example.com/widgets")],
    ],
    [
      "the webhook that completes a request, the certificate",
      webhook("w", "h/hook", "cert-manager.io/certificaterequests", { kind: "Mutating" }),
      certificate,
      backend,
    ],
    ["a pod webhook's backend, the workload", backend[1], app, [backend[0], webhook("w", "h/hook", "/pods")]],
    ["a backend, its configuration", backend[1], webhook("w", "h/hook", "/pods"), [backend[0]]],
    [
      "a configuration, the backend that certifies itself",
      webhook("w", "h/hook", "example.com/widgets", { caBundle: "" }),
      backend[1],
      [backend[0]],
    ],
    [
      "a conversion webhook, the instance",
      backend[1],
      widget("a/w"),
      [backend[0], definition("Widget", { conversion })],
    ],
    ["a controller, what it finalizes", controller, widget("b/w"), [definition(), ...rights(["update"])]],
    [
      "a backend, its APIService",
      backend[1],
      object("apiregistration.k8s.io/v1", "APIService", "v1.x", {
        spec: { service: { namespace: "h", name: "hook" } },
      }),
      [backend[0]],
    ],
    ["a Profile, the contents of its namespace", object("kubeflow.org/v1", "Profile", "a"), app, []],
    ["a database, its server", deployment("k/mysql"), deployment("k/ml-pipeline"), []],
  ])("%s", (_, first, later, others) => {
    const result = planOf(later, first, others);
    expect(waitsFor(result, later, first)).toBe(true);
    expect(waitsFor(result, first, later)).toBe(false);
  });
});

describe("no edge where none is due", () => {
  const selector = { matchLabels: { managed: "yes" } };
  test.each([
    ["a policy that selects other pods", policy(selector), app, []],
    [
      "a ConfigMap of another namespace",
      core("ConfigMap", "b/c"),
      deployment("a/app", { volumes: [{ configMap: { name: "c" } }] }),
      [],
    ],
    [
      "a webhook on another kind",
      backend[1],
      widget("a/w"),
      [backend[0], webhook("w", "h/hook", "example.com/gadgets")],
    ],
    [
      "a webhook that selects other objects",
      backend[1],
      app,
      [backend[0], webhook("w", "h/hook", "/pods", { objectSelector: selector })],
    ],
    [
      "a webhook that selects other namespaces",
      backend[1],
      app,
      [backend[0], namespace("a"), webhook("w", "h/hook", "/pods", { namespaceSelector: selector })],
    ],
    ["a reader of a kind", controller, widget("b/w"), [definition(), ...rights(["list"])]],
  ])("%s", (_, first, later, others) => expect(waitsFor(planOf(later, first, others), later, first)).toBe(false));
});

describe("gates", () => {
  test("an injector must show its mark, in the workload's namespace", () => {
    const injector = webhook("inject", "mesh/istiod", "/pods", {
      kind: "Mutating",
      namespaceSelector: { matchLabels: { mesh: "on" } },
    });
    const result = planOf(
      app,
      namespace("a", { mesh: "on" }),
      injector,
      service("mesh/istiod"),
      deployment("mesh/istiod"),
    );
    expect(gatesOf(result, app)).toMatchObject([
      { mark: "sidecar.istio.io/status", samples: [{ kind: "Pod", metadata: { namespace: "a" } }] },
    ]);
  });

  test("a webhook that fails open gets a Ready backend and no dry run", () => {
    const result = planOf(app, backend, webhook("w", "h/hook", "/pods", { failurePolicy: "Ignore" }));
    expect(waitsFor(result, app, backend[1])).toBe(true);
    expect(gatesOf(result, app)).toEqual([]);
  });

  test("a webhook that ships with no rules is matched by the rules that it will have", () => {
    const late = webhook("w", "h/hook", "/none", { name: "config.webhook.serving.knative.dev", rules: undefined });
    expect(gatesOf(planOf(core("ConfigMap", "a/c"), backend, late), core("ConfigMap", "a/c"))).toHaveLength(1);
  });

  test("what a backend needs never waits for it, and is sent before the webhook can reject it", () => {
    const [settings, configuration] = [
      core("ConfigMap", "h/c"),
      webhook("w", "h/hook", "/configmaps", { caBundle: "" }),
    ];
    const result = planOf(
      settings,
      configuration,
      backend[0],
      deployment("h/hook", { volumes: [{ configMap: { name: "c" } }] }),
    );
    expect(gatesOf(result, settings)).toEqual([]);
    expect(waitsFor(result, configuration, settings)).toBe(true);
  });

  test("a webhook with nothing to admit is proved by a sample that fits its kind's schema", () => {
    const spec = {
      type: "object",
      required: ["size"],
      minProperties: 2,
      properties: { size: { type: "integer", minimum: 3 }, mode: { type: "string", enum: ["fast"] } },
    };
    const versions = [
      { name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { properties: { spec } } } },
    ];
    const objects = [definition("Widget", { versions }), webhook("w", "h/hook", "example.com/widgets"), ...backend];
    expect(closingGates(objects, planOf(objects).index)).toMatchObject([
      { samples: [{ kind: "Widget", spec: { size: 3, mode: "fast" } }] },
    ]);
  });
});

describe("cycles", () => {
  const loop = (optional) => {
    const pod = deployment("a/cert-manager-cainjector", { volumes: [{ secret: { secretName: "tls", optional } }] });
    return [
      pod,
      certManager("Certificate", "a/tls", { secretName: "tls", issuerRef: { name: "ca" } }),
      certManager("Issuer", "a/ca", { ca: { secretName: "tls" } }),
    ];
  };

  test("a required one is printed as its route, with each link's reason", () => {
    expect(() => planOf(loop(false))).toThrow(
      /Certificate\/a\/tls\n +-> needs Issuer\/a\/ca, which signs for it\n +-> needs Certificate\/a\/tls, which signs for it/,
    );
  });

  test("a preferred edge that would close one is dropped, and the plan says so", () => {
    const settings = core("ConfigMap", "a/c");
    const pod = deployment("a/hook", { volumes: [{ configMap: { name: "c", optional: true } }] });
    const result = planOf(settings, pod, service("a/hook"), webhook("w", "a/hook", "/configmaps"));
    expect(describePlan(result)).toContain("Dropped, as it would close a cycle: Deployment/a/hook after ConfigMap/a/c");
    expect(result.steps.map(({ object: each }) => idOf(each)).at(-1)).toBe("ConfigMap/a/c");
  });
});

test("the picture and the longest chain show the waits between workloads", () => {
  const result = planOf(app, backend, webhook("w", "h/hook", "/pods"));
  expect(toMermaid(result)).toMatch(/n0\["hook"\][^]*n1\["app"\][^]*n0 --> n1/);
  expect(longestChain(result)).toBe(
    "1. Deployment/h/hook is ready\n2. the webhook w.example.com answers a dry run\n3. Deployment/a/app is ready",
  );
});
