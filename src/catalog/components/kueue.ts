import type { Settings } from "../../config/component-schema";
import type { KueueVersion } from "../../config/versions";
import { KubeflowError, suggest } from "../../errors";
import { findObject } from "../../manifest/identity";
import { type Loose, type Manifest, servedVersions } from "../../manifest/manifest";
import { unique } from "../../manifest/walk";
import { editEmbeddedYaml } from "../../manifest/yaml";
import { restrictPods } from "../../transform/pod-security";
import { relocate } from "../../transform/relocate";
import { type Context, type Definition, firstContainer, homeOf, mustFind } from "../definition";
import { type Integration, INTEGRATIONS } from "../integrations";
import { kueueBase } from "../releases";
import { queueObjects } from "./queues";
import { bundledTrainerVersion } from "./trainer";

const NAMESPACE = "kueue-system";
const CONFIG = { name: "kueue-manager-config", file: "controller_manager_config.yaml" };
export const KUEUE_MANAGER = "kueue-controller-manager";
const BUILT_IN_FRAMEWORKS = ["batch/job", "pod", "deployment", "statefulset"];
const EXTERNAL_FRAMEWORK = /^[A-Z]\w*\.v\w+\.[a-z0-9.-]+$/;

export const kueue: Definition<"kueue"> = {
  homes: (settings) => homeOf(settings, NAMESPACE),
  build(settings, context) {
    const objects = context.upstream.addOn(
      kueueBase(versionFor(settings, context)),
      ({ kind }) => kind !== "Namespace",
    );
    relocate(objects, NAMESPACE, settings.namespace ?? NAMESPACE);
    restrictPods(objects);
    const container = firstContainer(objects, KUEUE_MANAGER);
    // The tree says Always for its moving staging tag, and the release's manifests do not.
    container.imagePullPolicy = "IfNotPresent";
    if (settings.image) container.image = settings.image;
    objects.flatMap(({ webhooks }): Loose[] => webhooks ?? []).forEach(limitToQueuedObjects);

    const own = settings.integrations.map(({ framework, name = framework, crds }) => ({
      name,
      frameworks: [framework],
      crds,
    }));
    const warnings = own.flatMap((integration) => unwatchable(integration, objects, context) ?? []);
    const offered = INTEGRATIONS.filter(({ name }) => name in context.site);
    const watches = [...offered, ...own.filter((integration) => !unwatchable(integration, objects, context))];
    const clash = watches.find(({ name }, at) => watches.findIndex((other) => other.name === name) < at);
    if (clash)
      throw new KubeflowError(
        `components.kueue.integrations: "${clash.name}" is the name of a component's own integration. Choose another.`,
      );
    editEmbeddedYaml(mustFind(objects, "ConfigMap", CONFIG.name).data, CONFIG.file, (config) => {
      config.integrations = frameworkSettings(config.integrations.frameworks, watches, settings);
    });
    return { objects: [...objects, ...queueObjects(settings)], watches, warnings };
  },
};

function versionFor({ version }: Settings<"kueue">, { site, upstream }: Context): KueueVersion {
  const trainer = site.trainer && (site.trainer.version ?? bundledTrainerVersion(upstream));
  const matching = trainer === "2.1" ? "0.16" : "0.17";
  if (!version || !trainer || version === matching) return version ?? matching;
  throw new KubeflowError(
    `components.kueue.version: Kueue ${version} cannot queue the jobs of Trainer ${trainer}.`,
    "Kueue 0.17 starts a TrainJob through `runtimePatches`, which Trainer 2.2 put in place of what Kueue 0.16 uses. The job would stay suspended.",
    `Set it to "${matching}", leave it out, or change \`components.trainer.version\`.`,
  );
}

/** Kueue's webhooks fail closed. On built-in kinds they get only what asks for a queue, so that nothing else waits for it. */
function limitToQueuedObjects(webhook: Loose): void {
  if (
    !webhook.rules.some((rule: Loose) => rule.apiGroups.some((group: string) => ["", "apps", "batch"].includes(group)))
  )
    return;
  webhook.objectSelector = { matchExpressions: [{ key: "kueue.x-k8s.io/queue-name", operator: "Exists" }] };
}

/** Kueue's own webhooks show which version of each kind it watches. */
function unwatchable(
  { name, crds }: Integration,
  objects: readonly Manifest[],
  { earlier }: Context,
): string | undefined {
  const rules = objects.flatMap(({ webhooks }): Loose[] => webhooks ?? []).flatMap((webhook): Loose[] => webhook.rules);
  for (const definition of crds.flatMap((crd) => findObject(earlier, "CustomResourceDefinition", crd) ?? [])) {
    const { group, names } = definition.spec;
    const [watched] =
      rules.find((rule) => rule.apiGroups.includes(group) && rule.resources.includes(names.plural))?.apiVersions ?? [];
    if (watched && !servedVersions(definition).includes(watched)) {
      return `Kueue's integration "${name}" is left out: Kueue watches ${names.kind} ${watched}, and this cluster will serve ${servedVersions(definition).join(", ")}.`;
    }
  }
  return undefined;
}

function frameworkSettings(
  supported: string[],
  watches: readonly Integration[],
  { integrations }: Settings<"kueue">,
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
export function withoutFrameworks(object: Manifest): Manifest {
  if (object.metadata.name !== CONFIG.name || !object.data?.[CONFIG.file]) return object;
  const data = { ...object.data };
  editEmbeddedYaml(data, CONFIG.file, ({ integrations = {} }) => {
    delete integrations.frameworks;
    delete integrations.externalFrameworks;
  });
  return { ...object, data };
}
