import { describe, expect, test } from "vitest";
import { platform } from "../support/platform";
import { HAS_UPSTREAM, only } from "../support/upstream";

const NAME = "kubeflow-login-addresses";
const oidc = { issuer: "https://idp.example", clientId: "kubeflow", clientSecret: "secret", userClaim: "upn" };
const built = (oauth2Proxy, istio: any = true, gateway = {}) =>
  platform({
    components: only({ istio, gateway: true, oauth2Proxy }),
    gateway: { hostname: "ml.example.com", ...gateway },
  });

// test/cluster/platform/addresses.test.ts has the filter on a real gateway.
describe.skipIf(!HAS_UPSTREAM)("an address with two @", () => {
  test("is refused by the gateway, for the login's issuer, claim and domains", () => {
    const { get } = built({ oidc, emailDomains: ["corp.example", ".b.example"] });
    const { workloadSelector, configPatches } = get(`EnvoyFilter/istio-system/${NAME}`).spec;
    const { action, policies } = configPatches[0].patch.value.typed_config.rules;
    const [issuer, endings, odd] = policies[NAME].principals[0].and_ids.ids;
    expect([action, workloadSelector.labels]).toEqual(["DENY", { app: "istio-ingressgateway" }]);
    expect(issuer.metadata.value.string_match).toEqual({ exact: oidc.issuer });
    expect(endings.or_ids.ids.map(({ metadata }) => metadata.value.string_match.suffix)).toEqual([
      "@corp.example",
      ".b.example",
    ]);
    expect(odd.not_id.metadata.path).toEqual([{ key: "payload" }, { key: "upn" }]);
    const isPlain = new RegExp(`^${odd.not_id.metadata.value.string_match.safe_regex.regex}$`);
    expect(["a@corp.example", "a@b@corp.example", "a.b.example"].map((each) => isPlain.test(each))).toEqual([
      true,
      false,
      false,
    ]);
  });

  test("is asked of an existing mesh's owner, on that mesh's gateway", () => {
    const ingress = { namespace: "edge", selector: { istio: "edge" } };
    const { blueprint } = built({ oidc, emailDomains: ["corp.example"] }, { existing: {} }, { ingress });
    expect(blueprint.meshRequests.flatMap(({ objects }) => objects)).toContainEqual(
      expect.objectContaining({
        metadata: { name: NAME, namespace: "edge" },
        spec: expect.objectContaining({ workloadSelector: { labels: ingress.selector } }),
      }),
    );
  });
});
