import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { compose } from "../../src/blueprint/compose";
import { resourceIdOf } from "../../src/blueprint/duplicates";
import { ownObjects } from "../../src/blueprint/blueprint";
import { keepClaimsInPlace } from "../../src/blueprint/moves";
import type { Upstream } from "../../src/blueprint/upstream";
import { limitRangeFor } from "../../src/components/profiles/pods";
import { idOf } from "../../src/manifest/identity";
import { core, deployment, object } from "../support/objects";
import { blueprintOf, mentions, platform } from "../support/platform";
import { command, fileOf, folderOf, succeed } from "../support/run";
import { HAS_UPSTREAM, nextRelease, only, RELEASE } from "../support/upstream";

const mesh = { istio: true, gateway: true };
const team = (profile = {}) => ({ profiles: [{ name: "team", owner: "a@example.com", ...profile }] });

test.each([
  [{ pods: "5" }, undefined],
  [{ cpu: "8", "requests.memory": "32Gi" }, { defaultRequest: { cpu: "100m", memory: "128Mi" } }],
  [{ "limits.cpu": "8" }, { defaultRequest: { cpu: "100m" }, default: { cpu: "1" } }],
])("the quota %j gives containers the defaults that it asks for", (quota, defaults) =>
  expect(limitRangeFor("team", quota)[0]?.spec.limits).toEqual(defaults && [{ type: "Container", ...defaults }]),
);

test("a user's ConfigMaps that differ only in their hash are two resources", () => {
  const objects = ["settings-2b4f5g6h7k", "settings-9m8t7d6c5b"].map((name) => core("ConfigMap", name));
  const ids = (these) =>
    blueprintOf({ components: only({}), overlays: { own: { objects: these } } }).plan.steps.map(resourceIdOf);
  expect(ids(objects)).toEqual(objects.map(({ metadata }) => `ConfigMap/default/${metadata.name}`));
  expect(ids(objects.slice(1))).toEqual(["ConfigMap/default/settings"]);
});

describe.skipIf(!HAS_UPSTREAM)("a setting reaches all that is upstream's", () => {
  test("a profile's quota comes with a LimitRange, unless the user has one there", () => {
    const components = only({ ...mesh, profiles: team({ quota: { cpu: 8, memory: "32Gi" } }) });
    const ranges = (overlays) =>
      platform({ components, overlays })
        .objects.filter(({ kind }) => kind === "LimitRange")
        .map(idOf);
    expect(ranges({})).toEqual(["LimitRange/team/quota-defaults"]);
    expect(ranges({ own: { objects: [core("LimitRange", "team/mine")] } })).toEqual(["LimitRange/team/mine"]);
  });

  test("pull secrets reach profiles' accounts, Argo's pods, runtimes and templates in ConfigMaps", () => {
    const { get, blueprint } = platform({ images: { pullSecrets: ["login"] } });
    const { data } = get("ConfigMap/kubeflow/workflow-controller-configmap");
    const account = get("ServiceAccount/kubeflow-user-example-com/default-editor");
    const holders = [
      account,
      parse(data.workflowDefaults).spec,
      JSON.parse(get("ConfigMap/kubeflow/ml-pipeline-ui-configmap").data["viewer-pod-template.json"]).spec,
      parse(get("ConfigMap/kubeflow/trial-templates").data["defaultTrialTemplate.yaml"]).spec.template.spec,
      get("ClusterTrainingRuntime/torch-distributed").spec.template.spec.replicatedJobs[0].template.spec.template.spec,
      get("ClusterServingRuntime/kserve-sklearnserver").spec,
    ];
    expect(holders.map(({ imagePullSecrets }) => imagePullSecrets)).toEqual(Array(6).fill([{ name: "login" }]));
    expect(blueprint.plan.steps.find((step) => step.object === account)!.needs.map(({ key }) => key)).toContainEqual(
      expect.stringContaining("Profile"),
    );
  });

  test("Model Registry's server is in a profile, and the dashboard links to it", async () => {
    const components = only({ ...mesh, profiles: team(), dashboard: true, modelRegistry: true });
    const { get, objects, blueprint } = platform({ components });
    const homes = (all = objects) => all.filter(({ kind }) => kind === "PersistentVolumeClaim").map(idOf);
    expect(homes()).toEqual([expect.stringMatching(/^PersistentVolumeClaim\/team\//)]);
    expect(get("Deployment/team/model-registry-deployment")).toBeDefined();
    expect(mentions(objects, /"link\\": \\"\/model-registry\//)).toHaveLength(1);
    // The web app's Sidecar also names the place where a registry from before may have been kept.
    const others = objects.filter(({ kind }) => kind !== "Sidecar");
    expect(mentions(others, /model-registry-service\.kubeflow\./)).toEqual([]);

    expect(await keepClaimsInPlace(blueprint, async () => undefined)).toEqual({ blueprint, warnings: [] });
    const kept = await keepClaimsInPlace(blueprint, async (claim) => claim);
    expect(kept.warnings).toHaveLength(1);
    expect(homes(ownObjects(kept.blueprint))).toEqual([expect.stringMatching(/^PersistentVolumeClaim\/kubeflow\//)]);
    expect(homes()).toEqual([expect.stringMatching(/^PersistentVolumeClaim\/team\//)]);
  });

  test("a fork's own users are kept, and their order does not decide who owns the example's profile", () => {
    const {
      common,
      enabled,
      upstream: plain,
    } = blueprintOf({ components: only({ ...mesh, dex: true, profiles: true }) });
    const fork = Object.create(plain) as Upstream;
    const second = "- email: bo@example.com\n  hashFromEnv: BO_PASSWORD\n  username: bo\n  userID: bo\n";
    fork.objectsOf = (...args) =>
      plain.objectsOf(...args).map((each) => {
        const { kind, metadata, data } = each;
        if (kind === "ConfigMap" && metadata.name === "dex")
          data["config.yaml"] = data["config.yaml"]
            .replace("user@example.com", "ada@example.com")
            .replace("staticClients:", `${second}$&`);
        return each;
      });
    expect(() => compose({ common, enabled }, fork)).toThrow(
      "[{ name: kubeflow-user-example-com, owner: ada@example.com }]",
    );
    const { credentials } = compose({ common, enabled: { ...enabled, profiles: undefined } }, fork);
    expect(credentials.flatMap((each) => (each.type === "login" ? [[each.email, each.key]] : []))).toEqual([
      ["ada@example.com", "DEX_USER_PASSWORD"],
      ["bo@example.com", "BO_PASSWORD"],
    ]);
  });

  test('Trainer "2.1" is 2.1 in any release', () => {
    const { pod } = platform({ ...nextRelease(), preset: "trainer", components: { trainer: { version: "2.1" } } });
    expect(pod("kubeflow-system/kubeflow-trainer-controller-manager").containers[0].image).toMatch(/:v2\.1\./);
  });

  test("rendered waves keep data from being pruned, and hold what a mesh's owner must add", async () => {
    const out = folderOf();
    const components = only({ istio: { existing: {} }, gateway: true, dex: true, oauth2Proxy: true, profiles: true });
    const overlays = { own: { objects: [core("PersistentVolumeClaim", "data", { spec: {} })] } };
    await succeed(command(["render", "--out", out, "--config", fileOf({ ...RELEASE, components, overlays })]));
    const read = (file) => readFileSync(join(out, file), "utf8");
    const kept = readdirSync(out)
      .filter((name) => name.startsWith("wave-"))
      .flatMap((wave) => parseAllDocuments(read(`${wave}/objects.yaml`)).map((document) => document.toJS()))
      .filter(({ metadata: { annotations } }) => annotations["kustomize.toolkit.fluxcd.io/prune"] === "disabled")
      .filter(({ metadata }) => metadata.annotations["argocd.argoproj.io/sync-options"].includes("Prune=false"));
    expect(kept.map(({ kind }) => kind)).toEqual(
      expect.arrayContaining(["CustomResourceDefinition", "Namespace", "PersistentVolumeClaim", "Profile"]),
    );
    expect(parse(read("mesh-owner/mesh-config.yaml")).extensionProviders[0].name).toBe("oauth2-proxy");
    expect(read("mesh-owner/policies.yaml")).toContain("action: CUSTOM");
  });
});

describe.skipIf(!HAS_UPSTREAM)("and does not override what a user wrote", () => {
  const image = "registry.example.com/team/job:1";
  const containers = [{ name: "node", image, env: [{ name: "DB", value: "db.a.svc.cluster.local" }] }];
  const spec = { containers, nodeSelector: { pool: "mine" }, securityContext: { runAsUser: 7 } };

  test("in an overlay or a runtime", () => {
    const replicatedJobs = [{ name: "node", template: { spec: { template: { spec } } } }];
    const runtime = object("trainer.kubeflow.org/v1alpha1", "ClusterTrainingRuntime", "mine", {
      spec: { template: { spec: { replicatedJobs } } },
    });
    const { get, pod, blueprint } = platform({
      components: only({ jobset: true, trainer: { runtimes: [runtime] } }),
      overlays: { own: { objects: [deployment("default/app", spec)] } },
      images: { registry: "reg.local" },
      clusterDomain: "corp.internal",
      distribution: "openshift",
      scheduling: { nodeSelector: { pool: "platform" } },
    });
    expect(pod("default/app")).toEqual(spec);
    expect(get("ClusterTrainingRuntime/mine").spec).toEqual(runtime.spec);
    expect(blueprint.warnings).toContainEqual(expect.stringContaining("Deployment/default/app names cluster.local"));
  });

  test("nor take a user's Deployment for upstream's of the same name", () => {
    const overlays = { own: { objects: [deployment("default/mysql")] } };
    const { plan } = blueprintOf({ components: only({ ...mesh, certManager: true, pipelines: true }), overlays });
    const mine = plan.steps.find((step) => idOf(step.object) === "Deployment/default/mysql")!;
    expect(plan.steps.filter(({ needs }) => needs.some(({ key }) => key === mine.key))).toEqual([]);
  });
});
