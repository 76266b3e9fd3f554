import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { ipFamily } from "../../src/cluster/preflight/ip-family";
import { blueprintOf, mentions, platform } from "../support/platform";
import { existing, PRODUCTION } from "../support/production";
import { HAS_UPSTREAM, only } from "../support/upstream";

describe.skipIf(!HAS_UPSTREAM)("proxy", () => {
  const proxy = { url: "http://proxy.example.com:3128", noProxy: ["*.corp.example.com"] };

  test("reaches what calls the outside, and leaves the cluster's own addresses direct", () => {
    const { objects, env, get } = platform({ proxy });
    expect(
      mentions(objects, /proxy\.example\.com/)
        .map((line) => line.split(":")[0].split("/").pop())
        .sort(),
    ).toEqual([
      ...["cert-manager", "controller", "default", "dex", "istiod", "ml-pipeline", "oauth2-proxy"],
      ...["workflow-controller", "workflow-controller-configmap"],
    ]);
    const variables = env("auth/dex");
    expect(variables).toMatchObject({ HTTPS_PROXY: proxy.url, http_proxy: proxy.url, no_proxy: variables.NO_PROXY });
    expect(variables.NO_PROXY.split(",")).toEqual(
      expect.arrayContaining([
        "$(KUBERNETES_SERVICE_HOST)",
        ".svc",
        ".cluster.local",
        ".kubeflow",
        ".corp.example.com",
      ]),
    );
    const { executor } = get("ConfigMap/kubeflow/workflow-controller-configmap").data;
    expect(parse(executor).env).toContainEqual({ name: "HTTPS_PROXY", value: proxy.url });
  });

  test.each([
    [{ url: "http://ada:secret@proxy.example.com" }, /proxy.url: must be .* no path or password\.$/],
    [{ ...proxy, noProxy: ["a,b"] }, /proxy.noProxy\[0\]: must be one host/],
  ])("%j is refused", (given, message) => {
    expect(() => platform({ preset: "pipelines", proxy: given })).toThrow(message);
  });
});

describe.skipIf(!HAS_UPSTREAM)("modelRegistry.database", () => {
  const database = { host: "db.example.com", port: 3307, username: "ada", password: existing("a", "b"), tls: true };

  test("takes the bundled server's place, in a database that is not Pipelines'", () => {
    const { objects, pod, env, blueprint } = platform({
      trustedCa: PRODUCTION.trustedCa,
      components: only({ istio: true, gateway: true, modelRegistry: { database } }),
    });
    expect(objects.filter(({ kind }) => kind === "PersistentVolumeClaim")).toEqual([]);
    expect(pod("kubeflow/model-registry-deployment").containers[0].args.at(-1)).toMatch(
      /@tcp\(db.example.com:3307\)\/model_registry\?charset=utf8mb4&tls=true$/,
    );
    expect(env("kubeflow/model-registry-deployment")).toMatchObject({
      MYSQL_ROOT_PASSWORD: { secretKeyRef: { name: "a", key: "b" } },
      SSL_CERT_DIR: expect.stringContaining("trusted-ca"),
    });
    expect(blueprint.credentials).toEqual([]);
  });

  test("refuses a password with which the server would not start", () => {
    const components = { modelRegistry: { database: { ...database, password: "why?" } } };
    expect(() => platform({ components })).toThrow("modelRegistry.database.password: has a question mark");
  });
});

describe.skipIf(!HAS_UPSTREAM)("kserve.runtimes", () => {
  const runtimesOf = (runtimes) =>
    platform({ preset: "kserve", components: { kserve: { runtimes } } })
      .objects.filter(({ kind }) => kind === "ClusterServingRuntime")
      .map(({ metadata }) => metadata.name)
      .sort();

  test("chooses among upstream's, and adds the user's own", () => {
    const own = { metadata: { name: "own" }, spec: { containers: [{ name: "a", image: "example.com/a:1" }] } };
    expect(runtimesOf(["kserve-xgbserver", own])).toEqual(["kserve-xgbserver", "own"]);
    expect(runtimesOf("none")).toEqual([]);
    expect(() => runtimesOf(["kserve-xgbservr"])).toThrow(/kserve.runtimes\[0\].*Did you mean "kserve-xgbserver"/);
  });
});

describe.skipIf(!HAS_UPSTREAM)("the preflight, on a cluster whose Services are", () => {
  const refusedOn = async (ipFamilies, args = {}) => {
    const cluster: any = { get: async () => ({ spec: { ipFamilies } }) };
    const found = await ipFamily({ cluster, blueprint: blueprintOf(args) });
    return found.map(({ severity, problem }) => `${severity} ${problem.split(":")[0]}`);
  };

  test("IPv6, refuses the components that cannot listen there", async () => {
    expect(await refusedOn(["IPv6"])).toEqual(
      ["kserve", "pipelines", "notebooks", "tensorboards", "volumes"].map((id) => `error components.${id}`),
    );
    expect(await refusedOn(["IPv6"], { preset: "batch" })).toEqual([]);
  });

  test("IPv4, refuses none", async () => expect(await refusedOn(["IPv4"])).toEqual([]));
});
