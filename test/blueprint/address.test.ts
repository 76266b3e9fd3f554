import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { faultsOf } from "../../src/validate/faults";
import { publicUrlOf } from "../../src/components/gateway/provides";
import { parseAddress } from "../../src/config/address";
import { blueprintOf, platform } from "../support/platform";
import { HAS_UPSTREAM, only } from "../support/upstream";

test.each([
  ["ML.Example.org.", { host: "ml.example.org" }],
  ["https://ml.example.org:8443/", { scheme: "https", host: "ml.example.org", port: 8443 }],
  ["bücher.example", { host: "xn--bcher-kva.example" }],
  ["192.0.2.7:30080", { host: "192.0.2.7", port: 30080 }],
  ["2001:db8::7", { host: "[2001:db8::7]" }],
  ["[2001:db8::7]:8443", { host: "[2001:db8::7]", port: 8443 }],
  ...["*.example.org", "ml.example.org/kubeflow", "ml.example.org:0", "a@example.org", "ftp://a", "a b"].map(
    (text) => [text, undefined] as const,
  ),
])("the address %s", (text, parsed) => expect(parseAddress(text)).toEqual(parsed));

test.each([
  [{ hostname: "https://ml.example.org" }, "gateway.tls: is required"],
  [{ hostname: "http://ml.example.org", tls: { external: true } }, "gateway.hostname: says http"],
  [{ hostname: "ml.example.org:443" }, "gateway.hostname: has HTTPS's port"],
  [{ hostname: "ml.example.org:1", port: 2 }, "gateway.port: is not the port in `hostname`"],
  [{ port: 8443 }, "gateway.port: has no effect without `hostname`"],
])("%j is refused", (gateway, message) => expect(() => blueprintOf({ gateway })).toThrow(message));

const TLS = {
  none: undefined,
  secret: { secretName: "tls" },
  issuer: { issuer: { name: "letsencrypt" } },
  external: { external: true },
};
/** What is typed, with the host that a route matches and the hosts that the Gateway serves. */
const FORMS = {
  "ml.example.org": ["ml.example.org", ["ml.example.org", "*.ml.example.org"]],
  "ml.example.org:31443": ["ml.example.org", ["ml.example.org", "*.ml.example.org"]],
  "192.0.2.7:31443": ["192.0.2.7", ["*", "192.0.2.7"]],
  "[2001:db8::7]": ["*", ["*"]],
  "localhost:31443": ["*", ["*"]],
};
const components = only({ certManager: true, istio: true, gateway: true, dex: true, oauth2Proxy: true, volumes: true });

describe.skipIf(!HAS_UPSTREAM)("the public address", () => {
  const table = Object.keys(FORMS).flatMap((hostname) =>
    ["ClusterIP", "NodePort", "LoadBalancer"].flatMap((type) => Object.keys(TLS).map((tls) => [hostname, type, tls])),
  );

  test.each(table)("%s on a %s with TLS by %s", (hostname, serviceType, mode) => {
    const gateway = { hostname, serviceType, tls: TLS[mode] };
    const { get, env, objects, blueprint } = platform({ components, gateway, crdDescriptions: false });
    const [isHttps, endsTls] = [mode !== "none", mode === "secret" || mode === "issuer"];
    const url = `${isHttps ? "https" : "http"}://${hostname}`;
    const [routeHost, gatewayHosts] = FORMS[hostname];
    const port = Number(new URL(url).port) || undefined;
    expect(publicUrlOf(blueprint.enabled)).toEqual(url);
    expect(faultsOf(blueprint)).toEqual([]);

    const dex = parse(get("ConfigMap/auth/dex").data["config.yaml"]);
    expect([dex.issuer, ...dex.staticClients[0].redirectURIs]).toEqual(
      isHttps ? [`${url}/dex`, `${url}/oauth2/callback`] : [expect.stringContaining(".svc."), "/oauth2/callback"],
    );
    expect(get("RequestAuthentication/istio-system/dex-jwt").spec.jwtRules[0].issuer).toBe(dex.issuer);
    expect(env("kubeflow/volumes-web-app-deployment").APP_SECURE_COOKIES).toBe(String(isHttps));

    const servers = objects.filter(({ kind }) => kind === "Gateway").flatMap(({ spec }) => spec.servers);
    const { hosts, port: served } = get("Gateway/kubeflow/kubeflow-gateway").spec.servers.at(-1);
    expect(hosts).toEqual(gatewayHosts);
    expect(served.protocol).toEqual(endsTls ? "HTTPS" : "HTTP");
    expect(objects.filter(({ kind, spec }) => kind === "VirtualService" && `${spec.hosts}` !== routeHost)).toEqual([]);
    const redirect = get("VirtualService/kubeflow/kubeflow-gateway-redirect")?.spec.http[0].redirect.authority;
    const isIstiosOwn = servers.some(({ tls }) => tls?.httpsRedirect);
    expect(isIstiosOwn ? new URL(url).hostname : redirect).toBe(endsTls ? hostname : undefined);
    const { dnsNames = [], ipAddresses = [] } = get("Certificate/istio-system/kubeflow-gateway-tls")?.spec ?? {};
    expect([...dnsNames, ...ipAddresses]).toEqual(
      mode === "issuer" ? [new URL(url).hostname.replace(/[[\]]/g, "")] : [],
    );

    const { ports } = get("Service/istio-system/istio-ingressgateway").spec;
    const listener = endsTls ? 8443 : 8080;
    const reached = {
      LoadBalancer: ports.find((each) => each.port === (port ?? (isHttps ? 443 : 80))),
      NodePort: ports.find(({ nodePort }) => nodePort),
    }[serviceType];
    const isOurs = serviceType === "LoadBalancer" || (serviceType === "NodePort" && port && mode !== "external");
    expect(reached?.targetPort).toBe(isOurs ? listener : undefined);
    if (serviceType === "NodePort" && isOurs) expect(reached.nodePort).toBe(port);
    expect(get("NetworkPolicy/istio-system/allow-outside-to-ingressgateway").spec.ingress[0].ports).toContainEqual({
      port: listener,
      protocol: "TCP",
    });
  });

  test("models are served under the host, and an ACME challenge meets neither a redirect nor a login", () => {
    const { get, objects } = platform({ gateway: { hostname: "ml.example.org", tls: TLS.issuer } });
    const { _example, ...domains } = get("ConfigMap/knative-serving/config-domain").data;
    expect(domains).toEqual({ "ml.example.org": "" });
    expect(JSON.parse(get("ConfigMap/kubeflow/inferenceservice-config").data.ingress)).toMatchObject({
      ingressDomain: "ml.example.org",
      urlScheme: "https",
    });
    expect(get("VirtualService/kubeflow/kubeflow-gateway-acme").spec.gateways).toEqual([
      "kubeflow/kubeflow-gateway",
      "kubeflow/kubeflow-gateway-http",
    ]);
    const exempt = objects
      .filter(({ metadata, spec }) => metadata.namespace === "istio-system" && /CUSTOM|DENY/.test(spec?.action))
      // These two are on another gateway, and on the hosts of models.
      .filter(({ metadata }) => !["kubeflow-model-gateway", "kserve-models-https-only"].includes(metadata.name))
      .map(({ spec }) => spec.rules[0].to[0].operation.notPaths.includes("/.well-known/acme-challenge/*"));
    expect(exempt).toEqual([true, true]);
  });
});
