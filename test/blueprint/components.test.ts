import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { idOf } from "../../src/manifest/identity";
import { blueprintOf, mentions, platform } from "../support/platform";
import { HAS_UPSTREAM, only } from "../support/upstream";

const alone = (components, rest = {}) => platform({ components: only(components), ...rest });
const names = (objects, kind) => objects.filter((each) => each.kind === kind).map(({ metadata }) => metadata.name);

describe.skipIf(!HAS_UPSTREAM)("Trainer", () => {
  const trainer = (settings, jobset: any = true) => alone({ jobset, trainer: settings });

  test.each([
    ["2.1", "v2.1.0", "v0.10.1"],
    ["2.2", "v2.2.0", "v0.11.0"],
    ["v2.3.0", "v2.3.0", "v0.12.0"],
  ])("%s comes with its JobSet, in a namespace that enforces restricted", (version, manager, jobset) => {
    const { pod, get, objects } = trainer({ version });
    expect(pod("kubeflow-system/kubeflow-trainer-controller-manager").containers[0].image).toBe(
      `ghcr.io/kubeflow/trainer/trainer-controller-manager:${manager}`,
    );
    expect(pod("kubeflow-system/jobset-controller-manager").containers[0].image).toBe(
      `registry.k8s.io/jobset/jobset:${jobset}`,
    );
    expect(get("Namespace/kubeflow-system").metadata.labels).toEqual({
      "pod-security.kubernetes.io/enforce": "restricted",
    });
    expect(names(objects, "NetworkPolicy")).toEqual([]);
  });

  test.each(["2.1", "2.2", "2.3"])("%s in another namespace leaves no mention of the old one", (version) => {
    const { objects } = trainer({ version, namespace: "training" });
    expect(mentions(objects, /kubeflow-system|"namespace":"kubeflow"/)).toEqual([]);
    expect(names(objects, "Namespace")).toEqual(["training"]);
  });

  test("runtimes are all, none or chosen, and a wrong name is refused", () => {
    const chosen = (runtimes) => names(trainer({ runtimes }).objects, "ClusterTrainingRuntime");
    expect(chosen("all")).toHaveLength(6);
    expect(chosen("none")).toEqual([]);
    expect(chosen(["mlx-distributed", { metadata: { name: "own" }, spec: {} }])).toEqual(["mlx-distributed", "own"]);
    expect(() => chosen(["torch-distribted"])).toThrow(
      'components.trainer.runtimes[0]: this Trainer has no runtime "torch-distribted". Did you mean "torch-distributed"?',
    );
  });

  test("the manager alone, over CRDs, a JobSet and a namespace that exist", () => {
    const { objects, blueprint } = trainer({ crds: false, runtimes: "none", createNamespace: false }, { existing: {} });
    expect(names(objects, "CustomResourceDefinition")).toEqual([]);
    expect(names(objects, "Namespace")).toEqual([]);
    expect(names(objects, "Deployment")).toEqual(["kubeflow-trainer-controller-manager"]);
    expect(
      blueprint.plan.index.externals().filter(({ object }) => object.kind === "CustomResourceDefinition"),
    ).toHaveLength(4);
  });
});

describe.skipIf(!HAS_UPSTREAM)("prerequisites", () => {
  test("switching one off names who needs it", () => {
    expect(() => blueprintOf({ components: { certManager: false, profiles: false } })).toThrow(
      /components.certManager: is off, but kserve, pipelines, katib, notebooks, volumes need it.\n +components.profiles: is off, but dashboard needs it/,
    );
  });

  test("switching Katib off changes no other object but the dashboard's menu", () => {
    const text = ({ plan }) =>
      plan.steps
        .filter(({ component }) => component !== "katib")
        .filter(({ object }) => !(object.kind === "ConfigMap" && object.metadata.name === "centraldashboard-config"))
        .map(({ object }) => JSON.stringify(object))
        .sort();
    expect(text(blueprintOf({ components: { katib: false } }))).toEqual(text(blueprintOf()));
  });
});

describe.skipIf(!HAS_UPSTREAM)("Kueue", () => {
  const batch = (kueue = {}, others = {}) => platform({ preset: "batch", components: { kueue, ...others } });
  const image = ({ pod }) => pod("kueue-system/kueue-controller-manager").containers[0].image;
  const integrations = ({ get }) =>
    parse(get("ConfigMap/kueue-system/kueue-manager-config").data["controller_manager_config.yaml"]).integrations;

  test("matches Trainer, and a bad pair is refused", () => {
    expect(
      [batch(), batch({}, { trainer: { version: "2.1" } }), platform({ components: { kueue: true } })].map(image),
    ).toEqual(["v0.17.8", "v0.16.9", "v0.16.9"].map((tag) => `registry.k8s.io/kueue/kueue:${tag}`));
    expect(() => platform({ components: { kueue: { version: "0.17" } } })).toThrow(
      "Kueue 0.17 cannot queue the jobs of Trainer 2.1",
    );
    expect(() => batch({ version: "0.16" })).toThrow("Kueue 0.16 cannot queue the jobs of Trainer 2.2");
  });

  test("batch has no mesh", () =>
    expect(
      batch()
        .objects.filter(({ apiVersion }) => apiVersion.includes("istio"))
        .map(idOf),
    ).toEqual([]));

  test("its frameworks follow the components, without MPIJob, and do not restart it", () => {
    const [all, fewer] = [batch(), batch({}, { kuberay: false })];
    expect(integrations(all).frameworks).toEqual(
      expect.arrayContaining([
        "batch/job",
        "ray.io/rayjob",
        "kubeflow.org/pytorchjob",
        "trainer.kubeflow.org/trainjob",
      ]),
    );
    expect(integrations(all).frameworks.includes("kubeflow.org/mpijob")).toBe(false);
    expect(integrations(fewer).frameworks.includes("ray.io/rayjob")).toBe(false);
    expect(fewer.get("Deployment/kueue-system/kueue-controller-manager")).toEqual(
      all.get("Deployment/kueue-system/kueue-controller-manager"),
    );
  });

  test("users add their own integrations, and one of a version that is not served is left out", () => {
    const own = {
      integrations: [
        { framework: "kubeflow.org/mpijob", crds: ["mpijobs.kubeflow.org"] },
        { framework: "Widget.v1.example.com", crds: ["widgets.example.com"] },
      ],
    };
    expect(integrations(batch(own, { trainingOperator: false }))).toMatchObject({
      frameworks: expect.arrayContaining(["kubeflow.org/mpijob"]),
      externalFrameworks: ["Widget.v1.example.com"],
    });
    expect(integrations(batch(own)).frameworks).not.toContain("kubeflow.org/mpijob");
    expect(batch(own).blueprint.warnings).toEqual([expect.stringContaining("Kueue watches MPIJob v2beta1")]);
    expect(() => batch({ integrations: [{ framework: "ray.io/rayjobs", crds: ["a.b"] }] })).toThrow(
      'Did you mean "ray.io/rayjob"?',
    );
  });

  test("no workload of the platform waits for its webhooks", () => {
    const gated = platform({ components: { kueue: true } }).blueprint.plan.steps.filter(({ gates }) =>
      gates.some((gate: any) => gate.component === "kueue"),
    );
    expect(gated).toEqual([]);
  });

  test("queues are typed, with quota filled in across flavors", () => {
    const { get } = batch({
      flavors: [{ name: "gpu", nodeLabels: { accelerator: "a100" } }, { name: "cpu" }],
      cohorts: [{ name: "all" }, { name: "lab", parent: "all" }],
      clusterQueues: [
        {
          name: "team",
          cohort: "lab",
          namespaces: ["default"],
          quotas: { cpu: { cpu: 8, memory: "32Gi" }, gpu: { cpu: "500m", memory: "1Gi", gpu: 2 } },
        },
      ],
      localQueues: [{ name: "main", namespace: "default", clusterQueue: "team" }],
    });
    const {
      cohortName,
      resourceGroups: [{ coveredResources, flavors }],
    } = get("ClusterQueue/team").spec;
    expect(cohortName).toBe("lab");
    expect(coveredResources).toEqual(["cpu", "ephemeral-storage", "memory", "nvidia.com/gpu"]);
    expect(get("Cohort/lab").spec.parentName).toBe("all");
    expect(get("LocalQueue/default/main").spec).toEqual({ clusterQueue: "team" });
    expect(flavors.map(({ resources }) => resources.map(({ nominalQuota }) => nominalQuota))).toEqual([
      ["500m", "1Pi", "1Gi", "2"],
      ["8", "1Pi", "32Gi", "0"],
    ]);
  });

  test("queues that name something missing, or form a loop, are refused together", () => {
    const broken = {
      cohorts: [{ name: "a", parent: "a" }],
      clusterQueues: [{ name: "team", quotas: { gpu: { cpu: 1, memory: "1Gi" } } }],
      localQueues: [{ name: "q", namespace: "default", clusterQueue: "teem" }],
    };
    expect(() => batch(broken)).toThrow(
      /clusterQueues\[0\].quotas: "gpu" is not among `flavors`[^]*Did you mean "team"[^]*its own ancestor/,
    );
  });
});
