import { describe, expect, test } from "vitest";
import { CATALOG } from "../../src/components";
import { ObjectIndex } from "../../src/plan/object-index";
import { obstaclesTo } from "../../src/validate/reachability";
import { core, definition, deployment, namespace, object, webhook } from "../support/objects";

const reference = { namespace: "a", name: "b" };

/** Why the API server cannot reach a webhook on port 9443 of the Deployment a/b, given these further objects. */
function obstacles(
  others,
  {
    meshed = false,
    isExisting = false,
    port = {},
    labels = {},
    annotations = {},
    selector = { app: "b" },
    replicas = 1,
    registration = webhook("w", "a/b", "/pods"),
  }: any = {},
) {
  const ports = [{ name: "hook", containerPort: 9443 }];
  const workload = deployment("a/b", { containers: [{ name: "main", image: "main", ports }] }, labels);
  workload.spec.template.metadata.annotations = annotations;
  workload.spec.replicas = replicas;
  const service = core("Service", "a/b", { spec: { selector, ports: [{ port: 443, targetPort: "hook", ...port }] } });
  const objects = [
    namespace("a", meshed ? { "istio-injection": "enabled" } : {}),
    workload,
    service,
    registration,
    ...others,
  ];
  const index = new ObjectIndex(
    objects.map((each) => ({ object: each, component: "test" })),
    CATALOG.facts,
  );
  return obstaclesTo(objects, index, { rootNamespace: "istio-system", isExisting })
    .map(({ why }) => why)
    .join("\n");
}

const expectCause = (found, cause) => (cause ? expect(found).toContain(cause) : expect(found).toBe(""));

describe("the Service", () => {
  test.each([
    [{}, ""],
    [{ port: { targetPort: 9443 } }, ""],
    [{ port: { port: 8443 } }, "has no port 443"],
    [{ port: { targetPort: "other" } }, "targets the port other"],
    [{ port: { targetPort: 9444 } }, "targets the port 9444"],
    [{ selector: { app: "c" } }, "selects no pod"],
    [{ replicas: 0 }, "selects no pod"],
    [{ registration: webhook("w", "a/c", "/pods") }, "no such Service"],
  ])("%j: %s", (settings, cause) => expectCause(obstacles([], settings), cause));

  test.each([
    definition("Widget", { conversion: { strategy: "Webhook", webhook: { clientConfig: { service: reference } } } }),
    object("apiregistration.k8s.io/v1", "APIService", "v1.example.com", { spec: { service: reference } }),
  ])("is checked for a $kind too", (registration) =>
    expect(obstacles([], { registration, selector: { app: "c" } })).toContain("selects no pod"),
  );
});

describe("network policies", () => {
  const policy = (spec, id = "a/p") =>
    object("networking.k8s.io/v1", "NetworkPolicy", id, { spec: { podSelector: {}, ...spec } });
  test.each([
    [{}, "isolates"],
    [{ ingress: [{ from: [{ podSelector: {} }] }] }, "isolates"],
    [{ ingress: [{ from: [{ namespaceSelector: {} }] }] }, "isolates"],
    [{ ingress: [{ ports: [{ port: 443 }] }] }, "isolates"],
    [{ ingress: [{ ports: [{ port: 9443, protocol: "UDP" }] }] }, "isolates"],
    [{ ingress: [{}] }, ""],
    [{ ingress: [{ ports: [{ port: "hook" }] }] }, ""],
    [{ ingress: [{ ports: [{ port: 9000, endPort: 9500 }] }] }, ""],
    [{ ingress: [{ from: [{ ipBlock: { cidr: "192.0.2.0/28" } }] }] }, ""],
    [{ policyTypes: ["Egress"] }, ""],
    [{ podSelector: { matchLabels: { app: "c" } } }, ""],
  ])("%j: %s", (spec, cause) => expectCause(obstacles([policy(spec)]), cause));

  test("a label that the injector adds counts only in the mesh", () => {
    const open = policy(
      { podSelector: { matchLabels: { "service.istio.io/canonical-name": "b" } }, ingress: [{}] },
      "a/open",
    );
    expect(obstacles([policy({}), open], { meshed: true })).toBe("");
    expect(obstacles([policy({}), open])).toContain("isolates");
  });
});

describe("a sidecar", () => {
  const istio = (kind, id, spec) => object("security.istio.io/v1", kind, id, { spec });
  const denyAll = istio("AuthorizationPolicy", "istio-system/deny", {});
  const rule = (action, ...rules) => istio("AuthorizationPolicy", "a/own", { action, rules });
  const strict = istio("PeerAuthentication", "istio-system/strict", { mtls: { mode: "STRICT" } });
  const permissive = istio("PeerAuthentication", "a/hook", {
    selector: { matchLabels: { app: "b" } },
    portLevelMtls: { 9443: { mode: "PERMISSIVE" } },
  });
  const excluded = (ports) => ({ annotations: { "traffic.sidecar.istio.io/excludeInboundPorts": ports } });

  test.each([
    ["no policy", [], {}, ""],
    ["a mesh-wide denial", [denyAll], {}, "no AuthorizationPolicy allows it"],
    ["that, and the port excluded", [denyAll], excluded("80, 9443"), ""],
    ["that, and another port excluded", [denyAll], excluded("443"), "a sidecar takes port 9443"],
    [
      "that, and only another port included",
      [denyAll],
      { annotations: { "traffic.sidecar.istio.io/includeInboundPorts": "80" } },
      "",
    ],
    ["that, and no injection", [denyAll], { labels: { "sidecar.istio.io/inject": "false" } }, ""],
    ["that, and a rule for all", [denyAll, rule("ALLOW", {})], {}, ""],
    ["a rule for the port", [rule("ALLOW", { to: [{ operation: { ports: ["9443"] } }] })], {}, ""],
    ["a rule for another port", [rule("ALLOW", { to: [{ operation: { ports: ["80"] } }] })], {}, "allows it"],
    ["a rule for any identity", [rule("ALLOW", { from: [{ source: { principals: ["*"] } }] })], {}, "allows it"],
    ["a rule for a path", [rule("ALLOW", { to: [{ operation: { paths: ["*"] } }] })], {}, "allows it"],
    ["a denial of strangers", [rule("DENY", { from: [{ source: { notNamespaces: ["a"] } }] })], {}, "denies it"],
    ["a denial of a path", [rule("DENY", { to: [{ operation: { paths: ["/admin"] } }] })], {}, "denies it"],
    ["a denial of a namespace", [rule("DENY", { when: [{ key: "source.namespace", values: ["c"] }] })], {}, ""],
    ["strict mutual TLS", [strict], {}, "demands mutual TLS"],
    ["that, but not on the port", [strict, permissive], {}, ""],
    ["a port named as plain HTTP", [], { port: { name: "http-hook" } }, "plain HTTP"],
    ["an existing mesh", [], { isExisting: true }, "may demand mutual TLS"],
    ["that, and no mutual TLS on the port", [permissive], { isExisting: true }, "may deny by default"],
    ["that, and a rule for all", [permissive, rule("ALLOW", {})], { isExisting: true }, ""],
  ])("with %s", (_, others, settings, cause) => expectCause(obstacles(others, { meshed: true, ...settings }), cause));
});
