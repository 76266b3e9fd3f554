import { describe, expect, test } from "vitest";
import { platform } from "../support/platform";
import { HAS_UPSTREAM, only } from "../support/upstream";
import { oidc } from "../support/variants";

const POLICY = "AuthorizationPolicy/istio-system/istio-ingressgateway";
const loginOf = (oauth2Proxy, components = {}) =>
  platform({
    components: only({ istio: true, gateway: true, oauth2Proxy, ...components }),
    gateway: { hostname: "ml.example.com", tls: { external: true } },
  });
const optionsOf = ({ get }, pattern) =>
  get("ConfigMap/oauth2-proxy/oauth2-proxy").data["oauth2_proxy.cfg"].match(pattern);

describe.skipIf(!HAS_UPSTREAM)("an outside identity provider", () => {
  test.each([
    ["https://accounts.google.com", 'prompt = "select_account"'],
    ["https://login.microsoftonline.com/tenant/v2.0", 'prompt = "select_account"'],
    ["https://gitlab.com", 'approval_prompt = "auto"'],
    ["https://auth.pingone.com/environment/as", 'approval_prompt = "auto"'],
    ["https://accounts.google.com.example.com", 'approval_prompt = "auto"'],
  ])("at %s is sent %s alone", (issuer, line) =>
    expect(optionsOf(loginOf({ oidc: { ...oidc, issuer } }), /^\w*prompt .*/gm)).toEqual([line]),
  );

  const inNoGroup = { key: "request.auth.claims[groups]", notValues: ["ml"] };
  const key = "request.headers[x-auth-request-email]";

  test("may name groups only to oauth2-proxy, which is asked about each request that claims its word", () => {
    const { get, blueprint } = loginOf({ oidc, allowedGroups: ["ml"] });
    const [denials, asked] = [get(`${POLICY}-require-jwt`), get(`${POLICY}-oauth2-proxy`)];
    const [{ to }, byHeader, unjudged] = denials.spec.rules;
    expect(byHeader).toMatchObject({ to, when: [inNoGroup, { key, notValues: ["*"] }] });
    expect(asked.spec.rules[1]).toEqual({ to, when: [{ key, values: ["*"] }] });
    expect(unjudged).toMatchObject({
      to: [{ operation: { paths: ["/ping", "/ready", "/robots.txt"] } }],
      when: [inNoGroup],
    });
    const { needs } = blueprint.plan.steps.find(({ object }) => object === denials)!;
    expect(JSON.stringify(needs)).toContain(`${POLICY}-oauth2-proxy`);
  });

  test("behind Dex, whose tokens hold all that oauth2-proxy sees, no header counts", () => {
    const { get } = loginOf({ allowedGroups: ["ml"] }, { dex: { connectors: [{ id: "corp", ...oidc }] } });
    expect(get(`${POLICY}-require-jwt`).spec.rules[1].when).toEqual([inNoGroup]);
    expect(get(`${POLICY}-oauth2-proxy`).spec.rules).toHaveLength(1);
  });

  test.each([
    [{ allowedGroups: ["secret"] }, /^footer = "An account may enter only if the identity .* allowedGroups\."$/],
    [{ emailDomains: ["secret.example"] }, /^footer = "An account may enter only if its address .* emailDomains\."$/],
    [{}, /^footer = "-"$/],
  ])("with %j, the page of a refusal gives the rule and not its values", (rule, footer) => {
    const lines = optionsOf(loginOf({ oidc, ...rule }), /^footer .*/gm);
    expect(lines).toEqual([expect.stringMatching(footer)]);
    expect(lines[0]).not.toContain("secret");
  });
});
