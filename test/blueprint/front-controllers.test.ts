import { describe, expect, test } from "vitest";
import { faultsOf } from "../../src/validate/faults";
import { certManager } from "../support/objects";
import { platform } from "../support/platform";
import { HAS_UPSTREAM, only } from "../support/upstream";

const HOST = "ml.example.com";
const ingress = { ingress: { className: "any" } };
const httpRoute = { httpRoute: { parentRefs: [{ name: "public", namespace: "gateways" }] } };
const stackOf = (gateway, components = {}, more = {}) =>
  platform({
    crdDescriptions: false,
    components: only({ certManager: true, istio: true, gateway: true, ...components }),
    gateway: { hostname: HOST, tls: { external: true }, ...gateway },
    ...more,
  });

describe.skipIf(!HAS_UPSTREAM).each([
  ["an Ingress", ingress, "kubeflow-front-tls"],
  ["the gateway's pods", undefined, "kubeflow-gateway-tls"],
])("the certificate of %s", (_, front, name) => {
  const certified = (knative, spec, issuer = {}) => {
    const { kind = "ClusterIssuer" }: any = issuer;
    const declared = spec && certManager(kind, kind === "Issuer" ? "istio-system/acme" : "acme", spec);
    const { get, blueprint } = stackOf(
      { front, tls: { issuer: { name: "acme", ...issuer } } },
      { kserve: true, knative },
      declared && { overlays: { issuer: { objects: [declared] } } },
    );
    const { dnsNames, issuerRef } = get(`Certificate/istio-system/${name}`).spec;
    expect(issuerRef).toEqual({ name: "acme", kind, group: "cert-manager.io" });
    return { dnsNames, warnings: blueprint.warnings.filter((each) => each.startsWith("gateway.")) };
  };
  const acme = (solver) => ({
    acme: { server: "https://acme.example.com", privateKeySecretRef: { name: "acme" }, solvers: [solver] },
  });
  const [http01, dns01] = [acme({ http01: { ingress: {} } }), acme({ dns01: { cloudDNS: { project: "a" } } })];
  const [alone, both] = [[HOST], [HOST, `*.${HOST}`]].map((dnsNames) => ({ dnsNames, warnings: [] }));

  test("names the host alone with Knative, unless a wildcard is asked for", () => {
    expect(certified(true, undefined)).toEqual(alone);
    expect(certified(true, undefined, { wildcard: true })).toEqual(both);
  });

  test("names the models' hosts without Knative, if the issuer can prove them", () => {
    const leftOut = { dnsNames: [HOST], warnings: [expect.stringContaining("HTTP-01 cannot prove a wildcard")] };
    expect(certified(false, dns01)).toEqual(both);
    expect(certified(false, http01)).toEqual(leftOut);
    expect(certified(false, http01, { kind: "Issuer" })).toEqual(leftOut);
    expect(certified(false, undefined, { wildcard: false })).toEqual(alone);
  });

  test("is refused a wildcard that could never be issued", () =>
    expect(() => certified(false, http01, { wildcard: true })).toThrow(
      "gateway.tls.issuer.wildcard: the ClusterIssuer acme has no DNS-01 solver",
    ));
});

describe.skipIf(!HAS_UPSTREAM)("a front's controller", () => {
  const annotationsOf = (controller, given = {}, gateway = {}) => {
    const prefix = `${controller}.ingress.kubernetes.io/`;
    const annotations = Object.fromEntries(Object.entries(given).map(([key, value]) => [prefix + key, value]));
    const { get } = stackOf({ front: { ingress: { annotations } }, ...gateway }, {}, { allowUnsafe: [] });
    return Object.fromEntries(
      Object.entries(get("Ingress/istio-system/kubeflow-front").metadata.annotations)
        .filter(([key]) => key.startsWith(prefix))
        .map(([key, value]) => [key.slice(prefix.length), value]),
    );
  };

  test("an address has no wildcard", () =>
    expect(() => stackOf({ hostname: "192.0.2.7", tls: { issuer: { name: "a", wildcard: true } } })).toThrow(
      "gateway.tls.issuer.wildcard: needs a `hostname` that is a DNS name",
    ));

  test.each([
    [{}, "16k"],
    [{ "proxy-buffer-size": "64k" }, "64k"],
  ])("ingress-nginx, given %j, may have one whole buffer busy", (given, size) =>
    expect(annotationsOf("nginx", given)).toMatchObject({ "proxy-buffer-size": size, "proxy-busy-buffers-size": size }),
  );

  const https = { "listen-ports": '[{"HTTPS":443}]' };
  const secret = { tls: { secretName: "wildcard" } };

  test("with `tls`, no controller is left to serve plain HTTP", () => {
    const all = (gateway) =>
      stackOf({ front: ingress, ...gateway }).get("Ingress/istio-system/kubeflow-front").metadata.annotations;
    const [traefik, google] = ["traefik.ingress.kubernetes.io/router.tls", "kubernetes.io/ingress.allow-http"];
    const alb = "alb.ingress.kubernetes.io/listen-ports";
    expect(all({ ...secret, port: 8443 })).toMatchObject({
      [traefik]: "true",
      [google]: "false",
      [alb]: '[{"HTTPS":8443}]',
    });
    const named = (gateway) => [traefik, google, alb].filter((key) => key in all(gateway));
    expect(named({})).toEqual([alb]);
    expect(named({ front: { ingress: { annotations: { "networking.gke.io/managed-certificates": "a" } } } })).toEqual([
      google,
      alb,
    ]);
    expect(named({ tls: undefined, hostname: `http://${HOST}` })).toEqual([]);
  });

  test("an ALB is refused a Secret, and a plain port that does not redirect", () => {
    expect(() => stackOf({ ...secret, front: { ingress: { className: "alb" } } })).toThrow(
      "gateway.tls: has no effect, because an ALB",
    );
    const both = { "listen-ports": '[{"HTTP": 80}, {"HTTPS": 443}]' };
    expect(() => annotationsOf("alb", both)).toThrow("would serve the platform over plain HTTP too");
    expect(annotationsOf("alb", { ...both, "ssl-redirect": "443" })).toMatchObject(both);
  });

  test("an ALB reaches the pods and asks them for their health, unless the user says otherwise", () => {
    const check = { ...https, "healthcheck-port": "status-port", "healthcheck-path": "/healthz/ready" };
    expect(annotationsOf("alb")).toEqual({ "target-type": "ip", ...check });
    expect(annotationsOf("alb", {}, { serviceType: "NodePort" })).toEqual(check);
    expect(annotationsOf("alb", { "success-codes": "404" })).toEqual({
      ...https,
      "target-type": "ip",
      "success-codes": "404",
    });
  });

  test("GKE's Gateway gets no timeouts, and checks what the pods' own probe does, on a port that is open", () => {
    const { get, pod, blueprint } = stackOf({ front: httpRoute }, {}, { distribution: "gke" });
    const { port, path } = pod("istio-system/istio-ingressgateway").containers[0].readinessProbe.httpGet;
    const targetRef = { group: "", kind: "Service", name: "istio-ingressgateway" };
    const httpHealthCheck = { portSpecification: "USE_FIXED_PORT", port, requestPath: path };
    expect(get("HTTPRoute/istio-system/kubeflow-front").spec.rules[0]).not.toHaveProperty("timeouts");
    expect(get("HealthCheckPolicy/istio-system/kubeflow-front").spec).toEqual({
      targetRef,
      default: { config: { type: "HTTP", httpHealthCheck } },
    });
    expect(get("GCPBackendPolicy/istio-system/kubeflow-front").spec).toEqual({
      targetRef,
      default: { timeoutSec: 3600 },
    });
    expect(get("Service/istio-system/istio-ingressgateway").spec.ports).toContainEqual(
      expect.objectContaining({ name: "status-port", targetPort: port }),
    );
    expect(get("NetworkPolicy/istio-system/allow-outside-to-ingressgateway").spec.ingress).toEqual([
      { ports: expect.arrayContaining([{ port, protocol: "TCP" }]) },
    ]);
    expect(faultsOf(blueprint)).toEqual([]);
  });

  test("the route of Pipelines alone suits GKE's Gateway too", () => {
    const gateway = { hostname: HOST, tls: { external: true }, front: httpRoute };
    const { get } = platform({ preset: "pipelines", distribution: "gke", gateway });
    expect(get("HTTPRoute/kubeflow/kubeflow-front").spec.rules[0]).not.toHaveProperty("timeouts");
    expect(get("GCPBackendPolicy/kubeflow/kubeflow-front").spec.targetRef.name).toBe("ml-pipeline-ui");
  });
});
