import { describe, expect, test } from "vitest";
import { ownObjects } from "../../src/blueprint/blueprint";
import { existing } from "../../src/cluster/preflight/existing";
import { meshPolicies } from "../../src/cluster/preflight/mesh-policies";
import { editStrings, idOf, placeholder } from "../../src/manifest";
import { blueprintOf } from "../support/platform";
import { HAS_UPSTREAM, only } from "../support/upstream";

const at = (hostname) =>
  blueprintOf({
    crdDescriptions: false,
    allowUnsafe: [],
    components: only({ certManager: true, istio: { existing: {} }, gateway: true, dex: true, oauth2Proxy: true }),
    gateway: { hostname, tls: { external: true } },
  });
const requestedBy = ({ meshRequests }) => JSON.parse(JSON.stringify(meshRequests.flatMap(({ objects }) => objects)));

async function found(check, blueprint, live, resolve: any = async (text) => text) {
  const cluster = { get: async (wanted) => live.find((each) => idOf(each) === idOf(wanted)) };
  return (await check({ blueprint, cluster, resolve })).map(({ severity, problem }) => `${severity}: ${problem}`);
}

describe.skipIf(!HAS_UPSTREAM)("what an existing mesh's owner has added", () => {
  const refused = (field) => expect.stringMatching(`^error: .*would require no login, .* differs at .*${field}`);
  const changed = (change) => {
    const live = requestedBy(at("ml.example.com"));
    change(live.find(({ spec }) => spec.action === "CUSTOM"));
    return found(meshPolicies, at("ml.example.com"), live);
  };

  test("passes as it was rendered, and with a further host", async () => {
    expect(await changed(() => undefined)).toEqual([]);
    expect(await changed(({ spec }) => spec.rules[0].to[0].operation.hosts.push("old.example.com"))).toEqual([]);
  });

  test("is refused if it guards the former host", async () =>
    expect(await found(meshPolicies, at("new.example.com"), requestedBy(at("ml.example.com")))).toEqual([
      refused("hosts"),
      refused("hosts"),
      refused("issuer"),
      refused("inline_string"),
    ]));

  test("is refused with no spec, or with one exception more", async () => {
    expect(await changed((policy) => (policy.spec = {}))).toEqual([refused("spec")]);
    expect(await changed(({ spec }) => spec.rules[0].to[0].operation.notPaths.push("/jupyter*"))).toEqual([
      refused("notPaths"),
    ]);
  });

  test("is compared with the value of a host that is an Output, once that is known", async () => {
    const objects = requestedBy(at("ml.example.com"));
    const live = structuredClone(objects);
    editStrings(objects, (text) => text.replace("ml.example.com", placeholder("host")));
    const blueprint = { common: {}, meshRequests: [{ objects, consequence: "The gateway would require no login" }] };
    const withHost = (host) => found(meshPolicies, blueprint, live, async () => host);
    expect(await withHost("ml.example.com")).toEqual([]);
    expect(await withHost("new.example.com")).toContainEqual(refused("hosts"));
    expect(await withHost(undefined)).toContainEqual(expect.stringMatching(/^warning: .* was not compared/));
  });

  test("need not hold the denial by default, which the library writes", () =>
    expect(ownObjects(at("ml.example.com"))).toContainEqual(
      expect.objectContaining({
        kind: "AuthorizationPolicy",
        metadata: expect.objectContaining({ namespace: "kubeflow" }),
        spec: {},
      }),
    ));

  test("must serve each version of a kind that is written", async () => {
    const blueprint = at("ml.example.com");
    const live = blueprint.plan.index.externals().map(({ object }) => ({
      ...structuredClone(object),
      status: { conditions: [{ type: "Established", status: "True" }] },
    }));
    expect(await found(existing, blueprint, live)).toEqual([]);
    const policies: any = live.find(({ metadata }) => metadata.name === "authorizationpolicies.security.istio.io");
    policies.spec.versions = policies.spec.versions.filter(({ name }) => name !== "v1");
    expect(await found(existing, blueprint, live)).toEqual([expect.stringContaining("authorizationpolicies")]);
  });
});
