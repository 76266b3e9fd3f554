import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { fill, placeholdersIn } from "../../src/manifest";
import { blueprintOf, platform } from "../support/platform";
import { privateCa } from "../support/certificates";
import { HAS_UPSTREAM } from "../support/upstream";

describe.skipIf(!HAS_UPSTREAM)("a patch that would leave half of a setting", () => {
  const onServer = (operation) => ({
    preset: "pipelines",
    storage: { className: "fast" },
    patches: [{ target: { kind: "Deployment", name: "ml-pipeline" }, patch: [operation] }],
  });

  test("is refused if it drops the bundle of trustedCa from KServe's initializer", () => {
    const target = { kind: "ConfigMap", name: "inferenceservice-config" };
    const patches = [{ target, patch: { data: { storageInitializer: '{"memoryLimit": "8Gi"}' } } }];
    expect(() => blueprintOf({ preset: "kserve", trustedCa: privateCa("a/b", "c").pem, patches })).toThrow(
      /^patches\[0\]: erases .* storageInitializer .*caBundleConfigMapName[^]*`key: storageInitializer`/,
    );
  });

  test("is refused if it drops the container that gives workspaces their class", () =>
    expect(() =>
      blueprintOf(
        onServer({ op: "add", path: "/spec/template/spec/initContainers", value: [{ name: "a", image: "b" }] }),
      ),
    ).toThrow("has lost the init container workspace-config"));

  test("of the API server's image reaches that container too", () => {
    const patched = onServer({
      op: "replace",
      path: "/spec/template/spec/containers/0/image",
      value: "example.com/api:2",
    });
    expect(platform(patched).pod("kubeflow/ml-pipeline").initContainers.at(-1).image).toBe("example.com/api:2");
  });
});

describe.skipIf(!HAS_UPSTREAM)("a patch of a file in a ConfigMap", () => {
  const [ARGO, KUEUE] = ["workflow-controller-configmap", "kueue-manager-config"];
  const onArgo = (key, patch) => ({
    preset: "pipelines",
    trustedCa: privateCa("a/b", "c").pem,
    patches: [{ target: { kind: "ConfigMap", name: ARGO, key }, patch }],
  });
  const onKueue = (patch) => ({
    preset: "batch",
    patches: [{ target: { kind: "ConfigMap", name: KUEUE, key: "controller_manager_config.yaml" }, patch }],
  });

  test("is merged into it, beside what the settings wrote, and an Output stays one text", () => {
    const patch = { spec: { parallelism: 5, serviceAccountName: Promise.resolve("") } };
    const file = platform(onArgo("workflowDefaults", patch)).get(`ConfigMap/kubeflow/${ARGO}`).data.workflowDefaults;
    const values = new Map([[placeholdersIn(file)[0].name, 'a"\nb: c']]);
    expect(parse(String(fill(file, values))).spec).toMatchObject({
      ...{ parallelism: 5, serviceAccountName: 'a"\nb: c' },
      podSpecPatch: expect.stringContaining("volumes"),
    });
  });

  test("can add to a list, and keeps JSON as JSON", () => {
    const { get } = platform(onKueue([{ op: "add", path: "/integrations/frameworks/-", value: "own" }]));
    const { integrations } = parse(get(`ConfigMap/kueue-system/${KUEUE}`).data["controller_manager_config.yaml"]);
    expect(integrations.frameworks).toEqual(expect.arrayContaining(["batch/job", "own"]));
    const target = { kind: "ConfigMap", name: "inferenceservice-config", key: "storageInitializer" };
    const served = platform({ preset: "kserve", patches: [{ target, patch: { memoryLimit: "8Gi", cpuLimit: null } }] });
    const initializer = JSON.parse(served.get("ConfigMap/kubeflow/inferenceservice-config").data.storageInitializer);
    expect([initializer.memoryLimit, initializer.cpuLimit, typeof initializer.image]).toEqual([
      "8Gi",
      undefined,
      "string",
    ]);
  });

  test("may put an item before those that the library has left in a list", () => {
    const target = { kind: "ConfigMap", name: "centraldashboard-config", key: "links" };
    const value = { type: "item", link: "/own/", text: "Own" };
    const patches = [{ target, patch: [{ op: "add", path: "/menuLinks/0", value }] }];
    const { get } = platform({ components: { tensorboards: false, modelRegistry: true }, patches });
    expect(JSON.parse(get("ConfigMap/kubeflow/centraldashboard-config").data.links).menuLinks[0]).toEqual(value);
  });

  test.each([
    ["spec.podSpecPatch", onArgo(undefined, { data: { workflowDefaults: "spec: { parallelism: 5 }" } })],
    ["spec.podSpecPatch", onArgo("workflowDefaults", { spec: { podSpecPatch: null } })],
    ["integrations.frameworks", onKueue({ integrations: { frameworks: ["batch/job"] } })],
    ['Did you mean "workflowDefaults"?', onArgo("workflowDefault", {})],
  ])("is refused: %s", (message, config) => expect(() => blueprintOf(config)).toThrow(message));
});

test("a profile's level of Pod Security must be one that exists", () => {
  const labels = { "pod-security.kubernetes.io/enforce": "Restricted" };
  expect(() =>
    blueprintOf({ components: { profiles: { profiles: [{ name: "a", owner: "a@example.com", labels }] } } }),
  ).toThrow(/is no level of Pod Security.*"restricted"/);
});

test.skipIf(!HAS_UPSTREAM)("a value that ran into its key is not repeated", () => {
  const containers = [{ name: "manager", env: [{ name: "PW", "value:SEKRET": "" }] }];
  const patches = [{ target: { kind: "Deployment" }, patch: { spec: { template: { spec: { containers } } } } }];
  expect(() => blueprintOf({ preset: "trainer", patches })).toThrow(/^(?![^]*SEKRET)[^]*value:…/);
});
