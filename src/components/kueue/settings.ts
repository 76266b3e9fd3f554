import { z } from "zod";
import { toleration } from "../../config/common";
import {
  amounts,
  anyText,
  count,
  distinctList,
  dnsName,
  image,
  label,
  labels,
  leaf,
  object,
  problem,
  size,
  version,
  word,
} from "../../config/fields";
import { parseQuantity } from "../../manifest";
import { placement, type PlacementSettings } from "../base";

/** The tag that each minor version stands for. */
export const KUEUE_VERSIONS = { "0.16": "v0.16.9", "0.17": "v0.17.8" };
export type KueueVersion = keyof typeof KUEUE_VERSIONS;

export const LIMITS = ["borrowingLimit", "lendingLimit"] as const;

const integration = object({
  /** The key of its condition in the output `integrations`. Without it, `framework`. @example "mpi" */
  name: word.optional(),
  /** One of Kueue's framework names, or an external one as `Kind.version.group`. @example "kubeflow.org/mpijob" */
  framework: word,
  /** The names of the CRDs that must all be established. @example ["mpijobs.kubeflow.org"] */
  crds: z.array(dnsName).min(1),
});
export interface IntegrationSettings extends z.input<typeof integration> {}

const quota = object({
  /** Cores. @example 32 */
  cpu: count,
  /** Memory. @example "64Gi" */
  memory: size,
  /** A number of `nvidia.com/gpu`. @example 4 */
  gpu: count.optional(),
  /** Any other resources, by name. @example { "amd.com/gpu": 2 } */
  other: amounts.optional(),
});
export interface QuotaSettings extends z.input<typeof quota> {}

const limit = object({
  /** Cores. @example 16 */
  cpu: count.optional(),
  /** Memory. @example "32Gi" */
  memory: size.optional(),
  /** A number of `nvidia.com/gpu`. @example 2 */
  gpu: count.optional(),
  /** Any other resources, by name. @example { "amd.com/gpu": 1 } */
  other: amounts.optional(),
});
export interface QuotaLimitSettings extends z.input<typeof limit> {}

/** The amounts by the names that Kubernetes has for their resources. */
export function amountsOf({ cpu, memory, gpu, other }: z.output<typeof limit> = {}): Record<string, string> {
  const all = Object.entries({ cpu, memory, "nvidia.com/gpu": gpu, ...other });
  return Object.fromEntries(all.flatMap(([name, amount]) => (amount === undefined ? [] : [[name, amount]])));
}

const sharedQuota = object({
  ...quota.shape,
  /** The most that it may borrow from its cohort. Without it, all that is unused. @example { gpu: 4 } */
  borrowingLimit: limit.optional(),
  /** The most of this quota that others may borrow. Without it, all that is unused. @example { gpu: 2 } */
  lendingLimit: limit.optional(),
}).superRefine((given, context) => {
  const own = amountsOf(given);
  for (const field of LIMITS) {
    for (const [name, amount] of Object.entries(amountsOf(given[field]))) {
      if (!(name in own))
        problem(context, [field], `limits ${name}, of which this flavor has no quota. Give it one, which may be 0.`);
      if (field === "lendingLimit" && parseQuantity(amount) > parseQuantity(own[name]))
        problem(context, [field], `lends more ${name} than the quota has. Lower it.`);
    }
  }
});
export interface SharedQuotaSettings extends z.input<typeof sharedQuota> {}
const quotas = z
  .record(dnsName, sharedQuota)
  .refine((map) => Object.keys(map).length > 0, "must give quota in a flavor.");

const flavor = object({
  /** The flavor's name. @example "spot" */
  name: dnsName,
  /** Labels of the nodes that it stands for. @example { pool: "spot" } */
  nodeLabels: labels.optional(),
  /** Added to the pods of admitted jobs. */
  tolerations: z.array(toleration).optional(),
});
export interface FlavorSettings extends z.input<typeof flavor> {}

interface Sharer {
  quotas?: z.output<typeof quotas>;
  preemption?: z.output<typeof preemption>;
  cohort?: string;
  parent?: string;
}

/** Kueue refuses a limit on borrowing or lending where there is nobody to share with. */
function needsToShare(key: "cohort" | "parent"): (given: Sharer, context: z.RefinementCtx) => void {
  return (given, context) => {
    if (given[key]) return;
    const limits = Object.entries(given.quotas ?? {}).flatMap(([name, each]) =>
      LIMITS.filter((field) => each[field]).map((field) => ["quotas", name, field]),
    );
    const policies = (["reclaimWithinCohort", "borrowWithinCohort"] as const)
      .filter((field) => given.preemption?.[field])
      .map((field) => ["preemption", field]);
    for (const path of [...limits, ...policies])
      problem(context, path, `has no effect without a \`${key}\`. Give one, or remove it.`);
  };
}

const borrowing = object({
  /** Whether it may, and then only jobs of a lower priority. */
  policy: z.enum(["Never", "LowerPriority"]),
  /** The highest priority of a job that may be stopped for this. @example 100 */
  maxPriorityThreshold: z.int32().optional(),
});
export interface BorrowWithinCohortSettings extends z.input<typeof borrowing> {}

const preemption = object({
  /** Which jobs of other queues are stopped to get back quota that they borrowed. In a cohort, the default is `Any`. */
  reclaimWithinCohort: z.enum(["Never", "LowerPriority", "Any"]).optional(),
  /** Whether a job that must borrow may stop other queues' jobs that borrow too. Without it, never. */
  borrowWithinCohort: borrowing.optional(),
  /** Which of the queue's own jobs are stopped for one that waits. @default "Never" */
  withinClusterQueue: z.enum(["Never", "LowerPriority", "LowerOrNewerEqualPriority"]).optional(),
}).superRefine(({ reclaimWithinCohort, borrowWithinCohort }, context) => {
  if (reclaimWithinCohort === "Never" && borrowWithinCohort?.policy === "LowerPriority")
    problem(context, ["borrowWithinCohort"], "needs a `reclaimWithinCohort` other than Never.");
});
export interface PreemptionSettings extends z.input<typeof preemption> {}

const priorityClass = object({
  /** What jobs name in their `kueue.x-k8s.io/priority-class` label. @example "urgent" */
  name: dnsName.max(63),
  /** A higher one goes first. A job with no class has 0. @example 1000 */
  value: z.int32(),
  /** When to use it. @example "For jobs that a release waits for" */
  description: anyText.max(2048).optional(),
});
export interface PriorityClassSettings extends z.input<typeof priorityClass> {}

const cohort = object({
  /** The cohort's name. @example "research" */
  name: dnsName,
  /** Another cohort. @example "company" */
  parent: dnsName.optional(),
  /** Quota shared by its members, by flavor. */
  quotas: quotas.optional(),
}).superRefine(needsToShare("parent"));
export interface CohortSettings extends z.input<typeof cohort> {}

const clusterQueue = object({
  /** The queue's name. @example "gpus" */
  name: dnsName,
  /** Quota by flavor. */
  quotas,
  /** The cohort that it belongs to. @example "research" */
  cohort: dnsName.optional(),
  /** The namespaces that may use it. Without it, all may. @example ["research"] */
  namespaces: z.array(label).min(1).optional(),
  /** Which running jobs are stopped, and queued again, to make room for one of its own. */
  preemption: preemption.optional(),
}).superRefine(needsToShare("cohort"));
export interface ClusterQueueSettings extends z.input<typeof clusterQueue> {}

const localQueueFields = object({
  /** The queue's name. @example "training" */
  name: dnsName,
  /** A namespace that exists, or a profile's. @example "research" */
  namespace: label,
  /** The cluster queue that it feeds. @example "gpus" */
  clusterQueue: dnsName,
});
export interface LocalQueueSettings extends z.input<typeof localQueueFields> {}

const own = object({
  /** 0.16 or 0.17. Without it, the one that matches Trainer. @example "0.17" */
  version: version(KUEUE_VERSIONS).optional(),
  /** Replaces the controller's image. @example "registry.example.com/kueue:v0.17.8" */
  image: leaf(image).optional(),
  /** Job kinds to queue, beside those of the components that are on. */
  integrations: distinctList(integration, (each) => each.name ?? each.framework).default([]),
  /** This much quota, in a flavor, a cluster queue and a local queue in `default`, all called `default`. */
  defaultQueue: quota.optional(),
  /** Kinds of nodes, in order of preference. */
  flavors: distinctList(flavor, (each) => each.name).default([]),
  /** Groups of cluster queues that lend each other unused quota. */
  cohorts: distinctList(cohort, (each) => each.name).default([]),
  /** Pools of quota. */
  clusterQueues: distinctList(clusterQueue, (each) => each.name).default([]),
  /** Priorities for queued jobs. They do not change the priority of pods. */
  priorityClasses: distinctList(priorityClass, (each) => each.name).default([]),
  /** What jobs name in their `kueue.x-k8s.io/queue-name` label. */
  localQueues: distinctList(localQueueFields, (each) => `${each.namespace}/${each.name}`).default([]),
});
export interface KueueSettings extends PlacementSettings, z.input<typeof own> {}
export const kueueSchema = object({ ...placement.shape, ...own.shape });
export type KueueConfig = z.output<typeof kueueSchema>;
