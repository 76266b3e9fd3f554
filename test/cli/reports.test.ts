import { Spec, Validation } from "@cyclonedx/cyclonedx-library";
import { describe, expect, test } from "vitest";
import { core, deployment, namespace, object } from "../support/objects";
import { command, fileOf, succeed } from "../support/run";
import { HAS_UPSTREAM, only, RELEASE } from "../support/upstream";

const output = async (...args) => (await succeed(command(args))).stdout;
const asking = (name, cpu, rest = {}) => ({ name, image: "a:1", resources: { requests: { cpu } }, ...rest });

describe.skipIf(!HAS_UPSTREAM)("plan --footprint", () => {
  const footprintOf = async (objects, components = {}) => {
    const overlays = { own: { objects: [namespace("a", { "istio-injection": "enabled" }), ...objects] } };
    const config = fileOf({ ...RELEASE, components: only(components), overlays });
    const all = JSON.parse(await output("plan", "--footprint", "--json", "--config", config));
    return { ...all, own: all.components.find(({ name }) => name === "overlays.own") };
  };
  const alone = { "sidecar.istio.io/inject": "false" };

  test.each([
    ["adds its containers", { containers: [asking("a", 1), asking("b", "500m")] }, 1.5],
    [
      "takes a limit for a missing request",
      { containers: [{ name: "a", image: "a:1", resources: { limits: { cpu: 2 } } }] },
      2,
    ],
    ["takes an init container if it needs more", { initContainers: [asking("i", 3)], containers: [asking("a", 1)] }, 3],
    [
      "adds one that keeps running",
      { initContainers: [asking("i", 3, { restartPolicy: "Always" })], containers: [asking("a", 1)] },
      4,
    ],
  ])("a pod's request %s", async (_, pod, cpu) =>
    expect((await footprintOf([deployment("a/app", pod, alone)])).own).toMatchObject({ pods: 1, cpu }),
  );

  test("counts replicas with the mesh's sidecars, claims, and what runs on each node", async () => {
    const app = deployment("a/app");
    const scaler = object("autoscaling/v2", "HorizontalPodAutoscaler", "a/app", {
      spec: {
        scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "app" },
        minReplicas: 3,
        maxReplicas: 9,
      },
    });
    const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "2Gi" } } };
    const found = await footprintOf([app, scaler, core("PersistentVolumeClaim", "a/data", { spec })], { istio: true });
    expect(found.own).toMatchObject({ pods: 3, cpu: 0.03, memory: 120 * 2 ** 20, storage: 2 * 2 ** 30 });
    expect(found).toMatchObject({ total: { pods: 4, cpu: 0.53 }, perNode: { pods: 1, cpu: 0.1 } });
    expect(found.withoutRequests).toEqual(["Deployment/a/app/main"]);
  });
});

describe.skipIf(!HAS_UPSTREAM)("images", () => {
  test("--json gives every image a component, and has one that a patch sets", async () => {
    const containers = [{ name: "dex", image: "example.com/own-dex:1" }];
    const patches = [
      { target: { kind: "Deployment", name: "katib-ui" }, patch: { spec: { template: { spec: { containers } } } } },
    ];
    const { images } = JSON.parse(await output("images", "--json", "--config", fileOf({ ...RELEASE, patches })));
    const componentsOf = (end) => images.find(({ source }) => source.endsWith(end)).components;
    expect(images.filter(({ components }) => components.length === 0)).toEqual([]);
    expect(["kfp-driver:2.16.1", "proxyv2:1.28.10", "own-dex:1"].map(componentsOf)).toEqual([
      ["pipelines"],
      ["gateway", "knative"],
      ["katib"],
    ]);
  });

  test("--format cyclonedx satisfies CycloneDX's own schema, and has each image", async () => {
    const config = fileOf(RELEASE);
    const text = await output("images", "--format", "cyclonedx", "--config", config);
    const validator = new Validation.JsonStrictValidator(Spec.Version.v1dot6);
    expect(await validator.validate(text)).toBeNull();
    expect(await validator.validate(text.replace('"container"', '"image"'))).not.toBeNull();
    const { components } = JSON.parse(text);
    expect(components).toHaveLength((await output("images", "--config", config)).trim().split("\n").length);
    expect(components.map(({ purl }) => purl)).toContain("pkg:docker/library/mysql@8.4?repository_url=docker.io");
  });
});
