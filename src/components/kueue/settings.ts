import { z } from "zod";
import { toleration } from "../../config/common";
import {
  amounts,
  count,
  distinctList,
  dnsName,
  image,
  label,
  labels,
  leaf,
  object,
  size,
  version,
  word,
} from "../../config/fields";
import { placement, type PlacementSettings } from "../base";

/** The tag that each minor version stands for. */
export const KUEUE_VERSIONS = { "0.16": "v0.16.9", "0.17": "v0.17.8" };
export type KueueVersion = keyof typeof KUEUE_VERSIONS;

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
const quotas = z.record(dnsName, quota).refine((map) => Object.keys(map).length > 0, "must give quota in a flavor.");

const flavor = object({
  /** The flavor's name. @example "spot" */
  name: dnsName,
  /** Labels of the nodes that it stands for. @example { pool: "spot" } */
  nodeLabels: labels.optional(),
  /** Added to the pods of admitted jobs. */
  tolerations: z.array(toleration).optional(),
});
export interface FlavorSettings extends z.input<typeof flavor> {}

const cohort = object({
  /** The cohort's name. @example "research" */
  name: dnsName,
  /** Another cohort. @example "company" */
  parent: dnsName.optional(),
  /** Quota shared by its members, by flavor. */
  quotas: quotas.optional(),
});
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
});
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
  /** What jobs name in their `kueue.x-k8s.io/queue-name` label. */
  localQueues: distinctList(localQueueFields, (each) => `${each.namespace}/${each.name}`).default([]),
});
export interface KueueSettings extends PlacementSettings, z.input<typeof own> {}
export const kueueSchema = object({ ...placement.shape, ...own.shape });
export type KueueConfig = z.output<typeof kueueSchema>;
