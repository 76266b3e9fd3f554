import { KubeflowError, suggest } from "../../errors";
import { type Manifest, unique } from "../../manifest";
import { DEFAULT_QUEUE, kueueObject, localQueue, NAMESPACE_NAME } from "./provides";
import { amountsOf, type KueueConfig } from "./settings";

type Quotas = KueueConfig["clusterQueues"][number]["quotas"];

const DISK = "ephemeral-storage";
/** More than any cluster has, and little enough that Kueue can add up thousands of them. */
const PLENTY = "1Pi";

/** Kueue wants every flavor of a group to list the same resources in the same order, so a missing one is zero. */
function resourceGroups(quotas: Quotas, declared: KueueConfig["flavors"]): object[] {
  // Stack config does not keep the order of a map's keys, so the order of preference is that of `flavors`.
  const names = declared.map(({ name }) => name).filter((name) => Object.hasOwn(quotas, name));
  const coveredResources = unique(names.flatMap((name) => Object.keys(amountsOf(quotas[name])))).sort();
  const resourcesOf = (quota: Quotas[string]): object[] => {
    const [own, borrowing, lending] = [quota, quota.borrowingLimit, quota.lendingLimit].map((each) => amountsOf(each));
    return coveredResources.map((name) => ({
      name,
      nominalQuota: own[name] ?? "0",
      borrowingLimit: borrowing[name],
      lendingLimit: lending[name],
    }));
  };
  return [{ coveredResources, flavors: names.map((name) => ({ name, resources: resourcesOf(quotas[name]) })) }];
}

/**
 * Kueue never admits a job that requests a resource which its queue does not list, and a profile's quota makes every
 * container request disk. So a queue with no quota of that has plenty, and lends none to a queue that has a quota.
 */
function withDisk({ quotas, cohort }: KueueConfig["clusterQueues"][number]): Quotas {
  if (Object.values(quotas).some(({ other }) => other?.[DISK])) return quotas;
  const entries = Object.entries(quotas).map(([name, quota]) => {
    const lendingLimit = cohort
      ? { ...quota.lendingLimit, other: { ...quota.lendingLimit?.other, [DISK]: "0" } }
      : undefined;
    return [name, { ...quota, other: { ...quota.other, [DISK]: PLENTY }, lendingLimit }];
  });
  return Object.fromEntries(entries);
}

function withDefaultQueue(settings: KueueConfig): KueueConfig {
  const { defaultQueue, flavors, clusterQueues, localQueues } = settings;
  if (!defaultQueue) return settings;
  const hasLocal = localQueues.some(({ name, namespace }) => name === DEFAULT_QUEUE && namespace === DEFAULT_QUEUE);
  return {
    ...settings,
    flavors: flavors.some(({ name }) => name === DEFAULT_QUEUE) ? flavors : [...flavors, { name: DEFAULT_QUEUE }],
    clusterQueues: [...clusterQueues, { name: DEFAULT_QUEUE, quotas: { [DEFAULT_QUEUE]: defaultQueue } }],
    localQueues: hasLocal
      ? localQueues
      : [...localQueues, { name: DEFAULT_QUEUE, namespace: DEFAULT_QUEUE, clusterQueue: DEFAULT_QUEUE }],
  };
}

/** Kueue accepts a queue that names something missing, and then leaves its jobs suspended. */
function refuseBrokenLinks({ defaultQueue, flavors, cohorts, clusterQueues, localQueues }: KueueConfig): void {
  const problems: string[] = [];
  const refer = (path: string, name: string | undefined, list: string, known: { name: string }[]): void => {
    const names = known.map((each) => each.name);
    if (name && !names.includes(name))
      problems.push(
        `components.kueue.${path}: "${name}" is not among \`${list}\`. ${names.length > 0 ? suggest(name, names) : "Add it there."}`,
      );
  };
  for (const [list, entries] of Object.entries({ cohorts, clusterQueues })) {
    entries.forEach(({ quotas = {} }, at) =>
      Object.keys(quotas).forEach((flavor) => refer(`${list}[${at}].quotas`, flavor, "flavors", flavors)),
    );
  }
  clusterQueues.forEach(({ cohort }, at) => refer(`clusterQueues[${at}].cohort`, cohort, "cohorts", cohorts));
  clusterQueues.forEach(({ quotas }, at) => {
    const without = Object.keys(quotas).filter((flavor) => !quotas[flavor].other?.[DISK]);
    for (const flavor of without.length < Object.keys(quotas).length ? without : [])
      problems.push(
        `components.kueue.clusterQueues[${at}].quotas.${flavor}: has no ${DISK}, which another flavor has, so no job that requests disk could use it. Give it some under \`other\`.`,
      );
  });
  localQueues.forEach(({ clusterQueue }, at) =>
    refer(`localQueues[${at}].clusterQueue`, clusterQueue, "clusterQueues", clusterQueues),
  );
  cohorts.forEach(({ name, parent }, at) => {
    refer(`cohorts[${at}].parent`, parent, "cohorts", cohorts);
    const ancestors = new Set([parent]);
    for (const ancestor of ancestors) ancestors.add(cohorts.find((each) => each.name === ancestor)?.parent);
    if (ancestors.has(name))
      problems.push(`components.kueue.cohorts[${at}].parent: "${name}" would be its own ancestor. Remove one parent.`);
  });
  if (defaultQueue && clusterQueues.filter(({ name }) => name === DEFAULT_QUEUE).length > 1) {
    problems.push(
      'components.kueue.clusterQueues: "default" is the queue that `defaultQueue` makes. Rename it, or remove `defaultQueue`.',
    );
  }
  if (problems.length > 0) throw new KubeflowError("Kueue's queues do not fit together:", ...problems);
}

export function queueObjects(given: KueueConfig): Manifest[] {
  const settings = withDefaultQueue(given);
  refuseBrokenLinks(settings);
  const among = (values?: string[]): object =>
    values ? { matchExpressions: [{ key: NAMESPACE_NAME, operator: "In", values }] } : {};
  return [
    ...settings.flavors.map(({ name, ...spec }) => kueueObject("ResourceFlavor", name, spec)),
    ...settings.cohorts.map(({ name, parent, quotas }) =>
      kueueObject("Cohort", name, {
        parentName: parent,
        resourceGroups: quotas && resourceGroups(quotas, settings.flavors),
      }),
    ),
    ...settings.clusterQueues.map((queue) =>
      kueueObject("ClusterQueue", queue.name, {
        cohortName: queue.cohort,
        namespaceSelector: among(queue.namespaces),
        resourceGroups: resourceGroups(withDisk(queue), settings.flavors),
        // By Kueue's own default, a team waits for its own quota until the jobs that borrowed it have ended.
        preemption: queue.cohort ? { reclaimWithinCohort: "Any", ...queue.preemption } : queue.preemption,
      }),
    ),
    ...settings.priorityClasses.map(({ name, ...fields }) => {
      const { apiVersion, kind, metadata } = kueueObject("WorkloadPriorityClass", name, {});
      return { apiVersion, kind, metadata, ...fields };
    }),
    ...settings.localQueues.map(({ name, namespace, clusterQueue }) => localQueue(name, namespace, clusterQueue)),
  ];
}
