import { definitionOf } from "../catalog/components";
import { COMPONENT_KEYS, COMPONENT_SCHEMAS, type ComponentKey, type Site } from "../config/component-schema";
import type { KubeflowSettings } from "../config/schema";
import { JOBSET_OF_TRAINER } from "../config/versions";
import { KubeflowError } from "../errors";
import { groupBy } from "../manifest/walk";

const OFF_IN_PLATFORM: ComponentKey[] = ["namespaces", "modelRegistry", "kueue", "kuberay", "trainingOperator"];

const PRESETS: Record<KubeflowSettings["preset"], ComponentKey[]> = {
  "all-in-one": COMPONENT_KEYS.filter((key) => !OFF_IN_PLATFORM.includes(key)),
  trainer: ["certManager", "istio", "gateway", "jobset", "trainer"],
  batch: ["jobset", "trainer", "kuberay", "trainingOperator", "kueue"],
};

export function keysOf(site: Site): ComponentKey[] {
  return COMPONENT_KEYS.filter((key) => site[key]);
}

/** Settles which components are on. `isShipped` tells whether the release's `example` has a component. */
export function siteOf(
  { preset, components, gateway }: KubeflowSettings,
  isShipped: (key: ComponentKey) => boolean,
): Site {
  const given: Partial<Record<ComponentKey, unknown>> = components;
  const trainer = components.trainer;
  const unneeded: Partial<Record<ComponentKey, unknown>> = {
    jobset: trainer === false || (typeof trainer === "object" && trainer.existing),
    dex: typeof components.oauth2Proxy === "object" && components.oauth2Proxy.oidc,
  };
  const site: Site = {};
  for (const key of COMPONENT_KEYS) {
    const byDefault = PRESETS[preset].includes(key) && !unneeded[key] && (preset !== "all-in-one" || isShipped(key));
    const value = given[key] ?? byDefault;
    if (value) Object.assign(site, { [key]: value === true ? COMPONENT_SCHEMAS[key].parse({}) : value });
  }
  if (gateway && !site.gateway) {
    throw new KubeflowError(
      "gateway: has no effect, because the gateway is off.",
      "Remove it, or switch on `components.gateway` and `components.istio`.",
    );
  }
  if (gateway) site.gateway = gateway;
  if (preset === "batch" && site.trainer) site.trainer.version ??= "2.2";
  followTrainer(site);
  return site;
}

/** Unless it is told otherwise, JobSet is the one that comes with Trainer, and lives beside it. */
export function followTrainer({ trainer, jobset }: Site): void {
  if (!trainer || !jobset || jobset.existing) return;
  jobset.version ??= trainer.version && JOBSET_OF_TRAINER[trainer.version];
  jobset.namespace ??= trainer.namespace;
  if (jobset.namespace === trainer.namespace) jobset.createNamespace ??= trainer.createNamespace;
}

/** Each missing prerequisite, with the components that need it. */
export function missingPrerequisites(wanted: Site, site: Site): Map<string, ComponentKey[]> {
  const pairs = keysOf(wanted).flatMap((user) =>
    (definitionOf(user).requires?.(wanted[user]!) ?? []).map((needed) => ({ user, needed })),
  );
  const missing = groupBy(
    pairs.filter(({ needed }) => !site[needed]),
    ({ needed }) => needed,
  );
  return new Map([...missing].map(([needed, users]) => [needed, users.map(({ user }) => user)]));
}
