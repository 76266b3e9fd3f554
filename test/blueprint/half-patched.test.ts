import { describe, expect, test } from "vitest";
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
      /no longer names the bundle[^]*caBundleConfigMapName/,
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

test("a profile's level of Pod Security must be one that exists", () => {
  const labels = { "pod-security.kubernetes.io/enforce": "Restricted" };
  expect(() =>
    blueprintOf({ components: { profiles: { profiles: [{ name: "a", owner: "a@example.com", labels }] } } }),
  ).toThrow(/is no level of Pod Security.*"restricted"/);
});
