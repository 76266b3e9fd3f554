// What lets each operator's job run in a profile as its user wrote it. test/support/frameworks.ts runs the jobs themselves.
import { execFileSync } from "node:child_process";
import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { compareText, selects, webhooksIn } from "../../src/manifest";
import { platform } from "../support/platform";
import { folderOf } from "../support/run";
import { HAS_UPSTREAM, nextRelease, only, releaseAt } from "../support/upstream";

const stackOf = (components, rest = {}) => ({
  components: only({ certManager: true, istio: true, gateway: true, ...components }),
  ...rest,
});
const existing = { istio: { existing: {} } };

/** The labels that each operator gives its pods, from its source. */
const JOB_PODS = {
  "a Spark driver": { "spark-role": "driver", "sparkoperator.k8s.io/launched-by-spark-operator": "true" },
  "a Spark executor": { "spark-role": "executor", "sparkoperator.k8s.io/launched-by-spark-operator": "true" },
  "a Ray head": { "ray.io/node-type": "head", "ray.io/is-ray-node": "yes" },
  "a Ray worker": { "ray.io/node-type": "worker", "ray.io/is-ray-node": "yes" },
  "a PyTorchJob's worker": { "training.kubeflow.org/job-name": "a", "training.kubeflow.org/replica-type": "worker" },
  "a node of any runtime": { "jobset.sigs.k8s.io/jobset-name": "a", "batch.kubernetes.io/job-name": "a-node-0" },
  "a trial": { "katib.kubeflow.org/trial": "a", "batch.kubernetes.io/job-name": "a" },
};
/** These rely on their identity in the mesh. */
const OTHER_PODS = {
  "a notebook": { "notebook-name": "a", statefulset: "a" },
  "a model": { "serving.kserve.io/inferenceservice": "a" },
  "a plain Job": { "batch.kubernetes.io/job-name": "a" },
};

describe.skipIf(!HAS_UPSTREAM).each([
  ["26.03", () => stackOf({ katib: true })],
  ["ambient mode", () => stackOf({ katib: true, istio: { mode: "ambient" } })],
  ["the next release", () => stackOf({ katib: true }, nextRelease())],
  ["v1.10.2", () => stackOf({ katib: true }, releaseAt("v1.10.2"))],
])("in %s", (_, config) => {
  let ours;
  beforeAll(() => void (ours = platform(config())));

  test("the injector leaves out every job's pods, and no others", () => {
    const { neverInjectSelector } = parse(ours.get("ConfigMap/istio-system/istio-sidecar-injector").data.config);
    const leftOut = Object.entries({ ...JOB_PODS, ...OTHER_PODS }).filter(([, labels]) =>
      neverInjectSelector.some((selector) => selects(selector, labels)),
    );
    expect(leftOut.map(([name]) => name)).toEqual(Object.keys(JOB_PODS));
  });

  test("Katib labels a trial's pod once, and before any injector sees it", () => {
    const seeing = (labels) =>
      ours.objects.filter((each) =>
        webhooksIn(each).some(
          ({ clientConfig, objectSelector }) =>
            clientConfig.service?.path === "/mutate-pod" && selects(objectSelector, labels),
        ),
      );
    const [configuration] = seeing({}).sort((a, b) => compareText(a.metadata.name, b.metadata.name));
    expect(seeing(JOB_PODS["a trial"])).toEqual([configuration]);
    const injectors = ["istio-revision-tag-default", "istio-sidecar-injector"];
    expect([configuration.metadata.name, ...injectors].sort()[0]).toBe(configuration.metadata.name);
    expect(configuration.metadata.annotations["cert-manager.io/inject-ca-from"]).toBe("kubeflow/katib-webhook-cert");
  });

  test("no collector waits for a sidecar", () => {
    const { runtime } = parse(ours.get("ConfigMap/kubeflow/katib-config").data["katib-config.yaml"]);
    expect(runtime.metricsCollectors.map(({ waitAllProcesses }) => waitAllProcesses)).toEqual([false, false, false]);
  });
});

test.skipIf(!HAS_UPSTREAM)("the images of the injector's templates still follow the settings", () => {
  const { get } = platform(stackOf({}, { images: { registry: "reg.local" } }));
  expect(get("ConfigMap/istio-system/istio-sidecar-injector").data.config).toMatch(/image: reg.local\S*busybox/);
});

describe.skipIf(!HAS_UPSTREAM)("in an existing mesh", () => {
  const NAME = "before-istio.sidecars.kubeflow.org";
  let ours;
  beforeAll(() => void (ours = platform(stackOf({ ...existing, profiles: true, katib: true }))));

  test("a webhook gets the pods of every job that has not chosen, and no others", () => {
    const { webhooks } = ours.get(`MutatingWebhookConfiguration/${NAME}`);
    const seen = (more) =>
      Object.entries({ ...JOB_PODS, ...OTHER_PODS })
        .filter(([, labels]) => webhooks.some(({ objectSelector }) => selects(objectSelector, { ...labels, ...more })))
        .map(([name]) => name);
    expect(seen({})).toEqual(Object.keys(JOB_PODS));
    expect(seen({ "sidecar.istio.io/inject": "true" })).toEqual([]);
  });

  test("it is called after Katib's and before the injector, and turns the sidecar off", () => {
    const names = ours.objects
      .filter(({ kind }) => kind === "MutatingWebhookConfiguration")
      .map(({ metadata }) => metadata.name);
    expect([...names, "istio-revision-tag-default"].sort().slice(0, 2)).toEqual([
      "before-istio.katib.kubeflow.org",
      NAME,
    ]);
    const [cwd, env] = [
      folderOf(ours.get("ConfigMap/kubeflow/jobs-without-sidecar").data),
      ours.env("kubeflow/jobs-without-sidecar"),
    ];
    const patch = execFileSync(process.execPath, ["-p", `JSON.stringify(require("./${env.PROGRAM}")({}))`], {
      cwd,
      env,
    });
    expect(JSON.parse(String(patch))).toEqual([
      { op: "add", path: "/metadata/labels/sidecar.istio.io~1inject", value: "false" },
    ]);
  });

  test("the mesh's owner is asked only if there is no cert-manager for that webhook", () => {
    const asked = ({ blueprint }) => blueprint.warnings.join().includes("neverInjectSelector");
    const without = platform(stackOf({ ...existing, profiles: true, kuberay: true, certManager: false }));
    expect([asked(ours), asked(without)]).toEqual([false, true]);
  });
});

describe.skipIf(!HAS_UPSTREAM)("Ray and Spark", () => {
  const POLICY = "ValidatingAdmissionPolicy/kubeflow-profile-open-jobs";
  const profiles = { profiles: [{ name: "vision", owner: "ada@example.com" }] };

  test.each(["kuberay", "sparkOperator"])("with %s, are refused in just the profiles with no NetworkPolicy", (id) => {
    const { get } = platform(stackOf({ profiles, [id]: true }));
    const { namespaceSelector } = get(POLICY).spec.matchConstraints;
    const applies = (name, partOf = "kubeflow-profile") =>
      selects(namespaceSelector, { "kubernetes.io/metadata.name": name, "app.kubernetes.io/part-of": partOf });
    expect([applies("later"), applies("vision"), applies("default", "nothing")]).toEqual([true, false, false]);
    expect(get("NetworkPolicy/vision/without-sidecar")).toBeDefined();
    expect(get(POLICY.replace("/", "Binding/")).spec.validationActions).toEqual(["Deny"]);
  });

  test("run in any profile where Pipelines' hook gives each its NetworkPolicy", () => {
    const { get, env } = platform(stackOf({ profiles, sparkOperator: true, pipelines: true }));
    expect(get(POLICY)).toBeUndefined();
    expect(env("kubeflow/kubeflow-pipelines-profile-controller").PROFILE_SETTINGS).toContain('"NetworkPolicy"');
  });
});

describe.skipIf(!HAS_UPSTREAM).each(["0.16", "0.17"])("Kueue %s", (version) => {
  let webhooks;
  beforeAll(() => {
    webhooks = platform({ components: only({ kueue: { version } }) }).objects.flatMap(webhooksIn);
  });
  const seeing = (labels) =>
    webhooks.filter(
      ({ rules, objectSelector }) => rules[0].resources.includes("pods") && selects(objectSelector, labels),
    );
  const pathsOf = (found) => found.map(({ clientConfig }) => clientConfig.service.path).sort();
  const [ofSet, queued] = [{ "statefulset.kubernetes.io/pod-name": "a-0" }, { "kueue.x-k8s.io/queue-name": "a" }];

  test("sees a StatefulSet's pod if its parent is queued", () => {
    expect(pathsOf(seeing(ofSet))).toEqual(["/mutate--v1-pod", "/validate--v1-pod"]);
    for (const { matchConditions, failurePolicy } of seeing(ofSet)) {
      expect(failurePolicy).toBe("Fail");
      expect(matchConditions).toMatchObject([
        {
          expression: expect.stringContaining("'kueue.x-k8s.io/pod-suspending-parent' in object.metadata.annotations"),
        },
      ]);
    }
  });

  test("sees a pod with a queue once, and no other pod", () => {
    expect(pathsOf(seeing({ ...ofSet, ...queued }))).toEqual(["/mutate--v1-pod", "/validate--v1-pod"]);
    expect(seeing(queued).flatMap(({ matchConditions = [] }) => matchConditions)).toEqual([]);
    expect(seeing({ app: "a" })).toEqual([]);
  });
});
