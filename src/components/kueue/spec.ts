import type { BuildContext } from "../../blueprint/spec";
import { conditionOf } from "../../cluster/cluster";
import { isDeclared } from "../../cluster/users-objects";
import { KubeflowError, suggest } from "../../errors";
import {
  annotate,
  editEmbeddedYaml,
  findObject,
  fingerprint,
  groupOf,
  servedVersions,
  unique,
  webhooksIn,
} from "../../manifest";
import type { Manifest } from "../../manifest";
import { releaseAsset } from "../../source/remote";
import { restrictPods } from "../../transform/pod-security";
import { relocate } from "../../transform/relocate";
import { before, firstContainer, mustFind, namespaceToCreate, SECURE_METRICS, type MemberSpec } from "../base";
import { bundledTrainerVersion, trainerIn } from "../trainer/provides";
import { type Integration, INTEGRATIONS, type KueueResult, REVISION } from "./integrations";
import { refuseDeadQueues } from "./provides";
import { queueObjects } from "./queues";
import { KUEUE_VERSIONS, type KueueConfig, kueueSchema, type KueueSettings, type KueueVersion } from "./settings";
import { queue } from "./verify";
import { limitToQueuedObjects } from "./webhooks";

const NAMESPACE = "kueue-system";
const CONFIG = { name: "kueue-manager-config", file: "controller_manager_config.yaml" };
const MANAGER = "kueue-controller-manager";
const REPOSITORY = "kubernetes-sigs/kueue";
const apiVersion = "kueue.x-k8s.io/v1beta2";
const CLUSTER_SCOPED = [
  ...["AdmissionCheck", "ClusterQueue", "Cohort", "MultiKueueCluster", "MultiKueueConfig"],
  ...["ProvisioningRequestConfig", "ResourceFlavor", "Topology", "WorkloadPriorityClass"],
];
const BUILT_IN_FRAMEWORKS = ["batch/job", "pod", "deployment", "statefulset"];
const EXTERNAL_FRAMEWORK = /^[A-Z]\w*\.v\w+\.[a-z0-9.-]+$/;

export const kueue: MemberSpec<"Kueue", KueueSettings, KueueConfig> = {
  id: "kueue",
  className: "Kueue",
  settings: kueueSchema,
  presets: ["batch"],
  source: { overlays: [], addOns: Object.values(KUEUE_VERSIONS).map((tag) => releaseAsset(REPOSITORY, tag)) },
  sharedNamespaces: (settings) => namespaceToCreate(settings, NAMESPACE),
  build(settings, context): KueueResult {
    const objects = context.upstream.addOn(
      releaseAsset(REPOSITORY, KUEUE_VERSIONS[versionFor(settings, context)]),
      ({ kind }) => kind !== "Namespace",
    );
    relocate(objects, NAMESPACE, settings.namespace ?? NAMESPACE);
    restrictPods(objects);
    const container = firstContainer(objects, MANAGER);
    // Kueue's repository says Always, which suits only its staging image. Its released manifests say this.
    container.imagePullPolicy = "IfNotPresent";
    if (settings.image) container.image = settings.image;
    limitToQueuedObjects(objects);

    const own = settings.integrations.map(({ framework, name = framework, crds }) => ({
      name,
      frameworks: [framework],
      crds,
    }));
    const warnings = own.flatMap((integration) => unwatchable(integration, objects, context) ?? []);
    const offered = INTEGRATIONS.filter(({ name }) => name in context.enabled);
    const watches = [...offered, ...own.filter((integration) => !unwatchable(integration, objects, context))];
    const clash = watches.find(({ name }, at) => watches.findIndex((other) => other.name === name) < at);
    if (clash)
      throw new KubeflowError(
        `components.kueue.integrations: "${clash.name}" is the name of a component's own integration. Choose another.`,
      );
    editEmbeddedYaml(mustFind(objects, "ConfigMap", CONFIG.name).data, CONFIG.file, (config) => {
      config.integrations = frameworkSettings(config.integrations.frameworks, watches, settings);
    });
    const manager = mustFind(objects, "Deployment", MANAGER);
    const all = [...objects, ...queueObjects(settings)];
    const chosenImages = [settings.image];
    return { objects: all, watches, warnings, manager, chosenImages, forChecksum: withoutFrameworks };
  },
  check: (_, { earlier }) => refuseDeadQueues(earlier),
  // The waves cannot see an integration arrive, so any change to the list restarts Kueue.
  inWaves(own, _former, { results }) {
    const built: KueueResult | undefined = results.get("kueue");
    const manager = findObject(own, "Deployment", built?.manager?.metadata.name ?? MANAGER);
    if (manager) annotate(manager.spec.template, { [REVISION]: fingerprint(built?.watches ?? []) });
    return {};
  },
  workloads: {
    [MANAGER]: { replicas: "elected", metrics: SECURE_METRICS },
  },
  facts: {
    clusterScoped: CLUSTER_SCOPED.map((kind) => `kueue.x-k8s.io/${kind}`),
    prunable: ["kueue.x-k8s.io/LocalQueue"],
    orderings: before(
      ["ResourceFlavor/*", "Cohort/*"],
      ["ClusterQueue/*"],
      "may be in use by it, and cannot be deleted until it is gone",
    ),
    readyCondition: (object) =>
      groupOf(object) === "kueue.x-k8s.io" && /Queue$/.test(object.kind) && !object.spec?.stopPolicy
        ? "Active"
        : undefined,
  },
  preflight: {
    usages: [
      {
        used: { apiVersion, kind: "ClusterQueue" },
        user: { apiVersion, kind: "LocalQueue" },
        uses: (user, { name }) => isDeclared(user) && user.spec?.clusterQueue === name,
      },
      {
        used: { apiVersion, kind: "LocalQueue" },
        user: { apiVersion, kind: "Workload" },
        uses: (user, { name, namespace }) =>
          user.spec?.queueName === name && user.metadata.namespace === namespace && !conditionOf(user, "Finished"),
      },
    ],
  },
  verify: [queue],
};

function versionFor({ version }: KueueConfig, { enabled, upstream }: BuildContext): KueueVersion {
  const trainer = trainerIn(enabled) && (trainerIn(enabled)?.version ?? bundledTrainerVersion(upstream));
  const matching = trainer === "2.1" ? "0.16" : "0.17";
  if (!version || !trainer || version === matching) return version ?? matching;
  throw new KubeflowError(
    `components.kueue.version: Kueue ${version} cannot queue the jobs of Trainer ${trainer}.`,
    "Kueue 0.17 starts a TrainJob through `runtimePatches`, which Trainer 2.2 put in place of what Kueue 0.16 uses. The job would stay suspended.",
    `Set it to "${matching}", leave it out, or change \`components.trainer.version\`.`,
  );
}

/** Kueue's own webhooks show which version of each kind it watches. */
function unwatchable(
  { name, crds }: Integration,
  objects: readonly Manifest[],
  { earlier }: BuildContext,
): string | undefined {
  const rules = objects.flatMap(webhooksIn).flatMap((webhook) => webhook.rules ?? []);
  for (const crd of crds.flatMap((crd) => findObject(earlier, "CustomResourceDefinition", crd) ?? [])) {
    const { group, names } = crd.spec;
    const [watched] =
      rules.find((rule) => rule.apiGroups?.includes(group) && rule.resources?.includes(names.plural))?.apiVersions ??
      [];
    if (watched && !servedVersions(crd).includes(watched)) {
      return `Kueue's integration "${name}" is left out: Kueue watches ${names.kind} ${watched}, and this cluster will serve ${servedVersions(crd).join(", ")}.`;
    }
  }
  return undefined;
}

function frameworkSettings(
  supported: string[],
  watches: readonly Integration[],
  { integrations }: KueueConfig,
): object {
  integrations.forEach(({ framework }, at) => {
    if (supported.includes(framework) || EXTERNAL_FRAMEWORK.test(framework)) return;
    throw new KubeflowError(
      `components.kueue.integrations[${at}].framework: this Kueue has no framework "${framework}". ${suggest(framework, supported)}`,
      "Write a kind that another controller queues as Kind.version.group.",
    );
  });
  const wanted = unique([...BUILT_IN_FRAMEWORKS, ...watches.flatMap(({ frameworks }) => frameworks)]);
  const externalFrameworks = wanted.filter((name) => EXTERNAL_FRAMEWORK.test(name));
  return {
    frameworks: supported.filter((name) => wanted.includes(name)),
    ...(externalFrameworks.length > 0 && { externalFrameworks }),
  };
}

/** Kueue's ConfigMap as its pod's checksum sees it. Only an integration's arrival restarts Kueue, not this list. */
function withoutFrameworks(object: Manifest): Manifest {
  if (object.metadata.name !== CONFIG.name || !object.data?.[CONFIG.file]) return object;
  const data = { ...object.data };
  editEmbeddedYaml(data, CONFIG.file, ({ integrations = {} }) => {
    delete integrations.frameworks;
    delete integrations.externalFrameworks;
  });
  return { ...object, data };
}
