import { describe, expect, test } from "vitest";
import { readinessOf } from "../../src/cluster/readiness";
import { mentions, platform } from "../support/platform";
import { HAS_UPSTREAM, only } from "../support/upstream";

const parentRefs = [{ name: "public", namespace: "gateways", sectionName: "https" }];
const LOGIN = { certManager: true, istio: true, gateway: true, dex: true, oauth2Proxy: true };
const behind = (front, more = {}, components = {}) =>
  platform({
    components: only({ ...LOGIN, ...components }),
    gateway: { hostname: "ml.example.com", tls: { external: true }, front, ...more },
  });
const adviceOf = ({ blueprint }) =>
  Object.fromEntries(blueprint.plan.index.externals().map(({ object, advice }) => [object.kind, advice]));

describe.skipIf(!HAS_UPSTREAM)("gateway.front", () => {
  test("an HTTPRoute leads the host and the models' names to the gateway, once that runs", () => {
    const result = behind({ httpRoute: { parentRefs } }, {}, { kserve: true });
    const route = result.get("HTTPRoute/istio-system/kubeflow-front");
    expect(route.spec).toEqual({
      parentRefs,
      hostnames: ["ml.example.com", "*.ml.example.com"],
      rules: [{ backendRefs: [{ name: "istio-ingressgateway", port: 80 }], timeouts: { request: "0s" } }],
    });
    const step = result.blueprint.plan.steps.find(({ object }) => object === route)!;
    expect(step.readyCondition).toBe("Accepted");
    expect(JSON.stringify(step.needs)).toContain("Deployment/istio-system/istio-ingressgateway");
    expect(adviceOf(result).Gateway).toContain("gateway.front.httpRoute.parentRefs");
  });

  test("an Ingress ends TLS with the issuer's certificate, and no path is exempted from the login for it", () => {
    const annotations = { "nginx.ingress.kubernetes.io/proxy-body-size": "5g" };
    const { get, objects } = behind({ ingress: { className: "a", annotations } }, { tls: { issuer: { name: "ca" } } });
    expect(get("Ingress/istio-system/kubeflow-front")).toMatchObject({
      metadata: { annotations: { ...annotations, "nginx.ingress.kubernetes.io/proxy-read-timeout": "3600" } },
      spec: { ingressClassName: "a", tls: [{ hosts: ["ml.example.com"], secretName: "kubeflow-front-tls" }] },
    });
    expect(get("Certificate/istio-system/kubeflow-front-tls").spec.dnsNames).toEqual(["ml.example.com"]);
    expect(get("Gateway/kubeflow/kubeflow-gateway").spec.servers.map(({ port }) => port.number)).toEqual([80]);
    expect(
      mentions(
        objects.filter(({ kind }) => kind === "AuthorizationPolicy"),
        /acme-challenge/,
      ),
    ).toEqual([]);
  });

  test("an existing Gateway that is not Istio's is pointed to the front", () => {
    const result = platform({ preset: "trainer", gateway: { name: "envoy", existing: true } });
    expect(adviceOf(result).Gateway).toMatch(/means an Istio Gateway.*set `gateway.front`/);
  });

  test.each([
    [{ hostname: undefined }, "gateway.hostname: is required with `front`"],
    [{ hostname: "192.0.2.7" }, "gateway.hostname: must be a DNS name"],
    [{ serviceType: "LoadBalancer" }, "gateway.serviceType: would open a second way in"],
    [{ tls: { secretName: "a" } }, "gateway.tls: has no effect"],
    [{ front: {} }, "gateway.front: give exactly one of httpRoute, ingress"],
    [{ front: { httpRoute: { parentRefs: [] } } }, "gateway.front.httpRoute.parentRefs: must name a Gateway"],
  ])("%j is refused", (more, message) => {
    expect(() => behind({ httpRoute: { parentRefs } }, more)).toThrow(message);
  });
});

describe("the wait for a route", () => {
  const judge = (object) => readinessOf({ object, component: "gateway", readyCondition: "Accepted" }, object);
  const metadata = { name: "a", namespace: "istio-system", generation: 2 };
  const route = (conditions, parentRef = parentRefs[0]) => ({
    ...{ apiVersion: "gateway.networking.k8s.io/v1", kind: "HTTPRoute", metadata, spec: { parentRefs } },
    status: { parents: [{ parentRef, conditions }] },
  });
  const accepted = { type: "Accepted", status: "True", observedGeneration: 2 };
  const ingress = { apiVersion: "networking.k8s.io/v1", kind: "Ingress", metadata, spec: { ingressClassName: "b" } };

  test.each([route([accepted]), { ...ingress, status: { loadBalancer: { ingress: [{ ip: "192.0.2.7" }] } } }])(
    "ends for an accepted $kind",
    (object) => expect(judge(object).ok).toBe(true),
  );

  test.each([
    [route([{ ...accepted, status: "False", reason: "NotAllowedByListeners" }]), "take in the namespace istio-system"],
    [route([accepted, { type: "ResolvedRefs", status: "False", reason: "BackendNotFound" }]), "BackendNotFound"],
    [route([{ ...accepted, observedGeneration: 1 }]), "gateways/public has not answered"],
    [route([accepted], { ...parentRefs[0], name: "other" }), "gateways/public has not answered"],
    [ingress, "no controller of the class b"],
  ])("goes on, and says why: %#", (object, why) => {
    expect(judge(object)).toMatchObject({ ok: false, why: expect.stringContaining(why) });
  });
});
