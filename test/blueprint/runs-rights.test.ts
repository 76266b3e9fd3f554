import { describe, expect, test } from "vitest";
import { platform } from "../support/platform";
import { HAS_UPSTREAM, only } from "../support/upstream";

const database = (more = {}) => ({ host: "db.example.com", username: "kubeflow", password: "p", ...more });

describe.skipIf(!HAS_UPSTREAM)("a run with no mesh", () => {
  const alone = (args = {}) => platform({ preset: "pipelines", allowUnsafe: [], ...args });
  const listsOf = ({ get }) =>
    Object.fromEntries(
      get("ValidatingAdmissionPolicy/kubeflow-pipelines-runs")
        .spec.variables.slice(0, 3)
        .map(({ name, expression }) => [name, JSON.parse(expression)]),
    );

  test("reads one Secret, and neither makes nor enters a pod", () => {
    const { rules } = alone().get("Role/kubeflow/pipeline-runner");
    const writes = rules.filter(({ verbs }) => verbs.some((verb) => !["get", "list", "watch"].includes(verb)));
    expect(writes.flatMap(({ resources }) => resources)).toEqual([
      "persistentvolumeclaims",
      "workflows",
      "workflowtaskresults",
    ]);
    expect(rules.filter(({ resources }) => resources.includes("secrets"))).toMatchObject([
      { resourceNames: ["mlpipeline-minio-artifact"] },
    ]);
  });

  test("has the only account with the right by which the policy knows a runner", () => {
    const roles = alone().objects.filter(({ rules = [] }) =>
      rules.some(
        ({ resources = [] as string[], verbs }) =>
          resources.includes("workflowtaskresults") && verbs.includes("create"),
      ),
    );
    expect(roles.map(({ metadata }) => metadata.name)).toEqual(["pipeline-runner"]);
  });

  test("is kept from the platform's Secrets, claims and Services", () =>
    expect(listsOf(alone())).toEqual({
      secrets: ["mysql-secret"],
      claims: ["mysql-pv-claim", "seaweedfs-pvc"],
      selectors: expect.arrayContaining([expect.objectContaining({ app: "mysql" })]),
    }));

  test("is kept from the Secrets that settings name, and from those of other components", () => {
    const password = { existingSecret: { name: "vault", key: "a" } };
    const result = alone({
      components: { pipelines: { database: database({ password }) }, certManager: true, kserve: true },
      images: { pullSecrets: ["registry"] },
      allowUnsafe: ["runsBesideKserve"],
    });
    expect(listsOf(result).secrets).toEqual(
      expect.arrayContaining(["vault", "registry", "kserve-webhook-server-cert"]),
    );
  });

  test.each([
    [{ components: { certManager: true, kserve: true } }, /components.kserve: [^]*add runsBesideKserve/],
    [{ preset: "kserve", components: { pipelines: true } }, /add runsBesideKserve/],
    [{ components: { pipelines: { importFrom: ["https://git.example.com"] } } }, /importFrom: has no effect/],
  ])("refuses %j", (args, message) => expect(() => alone(args)).toThrow(message));
});

describe.skipIf(!HAS_UPSTREAM)("the registry's database account", () => {
  const beside = (other, own, namespace = "team", allowUnsafe = ["noLogin"]) =>
    platform({
      allowUnsafe,
      components: only({
        ...{ certManager: true, istio: true, gateway: true, [other]: { database: database() } },
        modelRegistry: { namespace, database: database(own) },
      }),
    });

  test.each(["pipelines", "katib"])("may not be that of %s", (other) =>
    expect(() => beside(other, {})).toThrow(
      new RegExp(`is the account of components.${other}.database[^]*add sharedDatabaseAccount`),
    ),
  );

  test.each([
    ["another user", () => beside("katib", { username: "registry" })],
    ["on another server", () => beside("katib", { host: "other.example.com" })],
    ["the same where no team reads it", () => beside("katib", {}, "kubeflow")],
    ["the same by name", () => beside("katib", {}, "team", ["noLogin", "sharedDatabaseAccount"])],
  ])("may be %s", (_, render) => expect(render).not.toThrow());
});
