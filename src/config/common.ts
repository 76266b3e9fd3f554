import { X509Certificate } from "node:crypto";
import type { Input } from "@pulumi/pulumi";
import { z } from "zod";
import type { Manifest } from "../manifest";
import { credentialAt, isExisting } from "./credentials";
import {
  amounts,
  anyText,
  choose,
  data,
  dnsName,
  image,
  label,
  labelKey,
  labels,
  labelValue,
  leaf,
  object,
  problem,
  text,
} from "./fields";
import { proxySchema } from "./proxy";
import { secret } from "./secrecy";
import type { Named } from "./fields";
import { UNSAFE_CHOICES } from "./unsafe";

const tolerationFields = object({
  /** The taint's key. Leave it out, with `Exists`, to tolerate every taint. @example "pool" */
  key: leaf(labelKey).optional(),
  /** Whether the taint must have `value`, or may have any. @default "Equal" */
  operator: z.enum(["Equal", "Exists"]).optional(),
  /** The taint's value. @example "platform" */
  value: leaf(labelValue).optional(),
  /** The taint's effect. Leave it out to match every effect. */
  effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]).optional(),
  /** How long a pod stays after a `NoExecute` taint appears. @example 300 */
  tolerationSeconds: z.int().optional(),
}).superRefine(({ key, operator, value, effect, tolerationSeconds }, context) => {
  if (operator === "Exists" && value) problem(context, ["value"], "must be left out with the operator Exists.");
  if (operator !== "Exists" && !key) problem(context, ["key"], "is required unless the operator is Exists.");
  if (tolerationSeconds !== undefined && effect !== "NoExecute")
    problem(context, ["tolerationSeconds"], "needs the effect NoExecute.");
});
export interface TolerationArgs extends z.input<typeof tolerationFields> {}
export const toleration: Named<typeof tolerationFields, TolerationArgs> = tolerationFields;

const dockerConfig = z
  .string()
  .regex(/^\s*\{[^]*\}\s*$/, "must be the JSON of a Docker `config.json`. If this is base64, decode it.");
const pullSecretFields = object({
  /** The Secret's name. @example "registry-login" */
  name: dnsName,
  /** The contents of a Docker `config.json`. Always kept secret. @example config.requireSecret("docker") */
  dockerConfigJson: credentialAt(".dockerconfigjson", leaf(dockerConfig)),
});
export interface PullSecretArgs extends z.input<typeof pullSecretFields> {}

/** The name of a Secret that exists, or one to create. */
export type PullSecret = string | { name: string; dockerConfigJson: string };
const namedOrCreated = pullSecretFields.transform(({ name, dockerConfigJson }) =>
  isExisting(dockerConfigJson) ? dockerConfigJson.existingSecret.name : { name, dockerConfigJson },
);
export const pullSecret: z.ZodType<PullSecret, Input<string> | PullSecretArgs> = choose((value) =>
  typeof value === "object" ? namedOrCreated : leaf(dnsName),
);

const registry = text(
  /^[a-z0-9][a-z0-9.-]*(:\d+)?(\/[a-z0-9][a-z0-9._-]*)*\/?$/,
  "a host with an optional port and path, such as registry.example.com:5000/mirror",
);
const images = object({
  /** Replaces the host in each of upstream's images. @example "registry.example.com/mirror" */
  registry: leaf(registry.transform((prefix) => prefix.replace(/\/$/, ""))).optional(),
  /**
   * Replacements by upstream image, with or without its tag. `registry` is not added to one. One that is plain text
   * with no tag keeps upstream's. A key that matches no image is an error. @example { mysql: "example.com/mysql" }
   */
  overrides: z.record(image, leaf(image)).optional(),
  /** Pull secrets: the name of one that you provide in each namespace, or one to create. @example ["login"] */
  pullSecrets: z.array(pullSecret).optional(),
});
export interface ImagesArgs extends z.input<typeof images> {}

const resources = object({
  /** What the container is guaranteed, by resource name. @example { cpu: "500m" } */
  requests: amounts.optional(),
  /** The most that it may use, by resource name. @example { memory: "2Gi" } */
  limits: amounts.optional(),
});
export interface ResourcesArgs extends z.input<typeof resources> {}

const scheduling = object({
  /** Node labels that the pods require. @example { pool: "platform" } */
  nodeSelector: labels.optional(),
  /** Added to each pod's own. */
  tolerations: z.array(toleration).optional(),
  /** By `<workload>` for its first container, or by `<workload>/<container>`. Merged into upstream's amounts. */
  resources: z.record(z.string(), resources).optional(),
});
export interface SchedulingArgs extends z.input<typeof scheduling> {}

const storage = object({
  /** The class of every claim, and of those that notebooks, pipelines' workspaces and Katib make. It cannot change once claims exist. @example "fast" */
  className: leaf(dnsName).optional(),
});
export interface StorageArgs extends z.input<typeof storage> {}

const monitoringFields = object({
  /** The namespace of Prometheus's pods, which network policies then admit. @default "monitoring" */
  namespace: label.default("monitoring"),
  /** Labels for each monitor, if Prometheus selects monitors by label. @example { release: "prometheus" } */
  labels: labels.optional(),
});
export interface MonitoringArgs extends z.input<typeof monitoringFields> {}
export type Monitoring = z.output<typeof monitoringFields>;
const switchedOn = z.boolean().transform((isOn) => (isOn ? monitoringFields.parse({}) : undefined));
const monitoring: z.ZodType<Monitoring | undefined, boolean | MonitoringArgs> = choose((value) =>
  typeof value === "object" ? monitoringFields : switchedOn,
);

function holdsOnlyCertificates(pem: string): boolean {
  const blocks = pem.match(/-----BEGIN [^]*?(-----END [A-Z ]+-----|$)/g) ?? [];
  try {
    return blocks.map((block) => new X509Certificate(block)).length > 0;
  } catch {
    return false;
  }
}
const certificates = z
  .string()
  .refine(holdsOnlyCertificates, "must be one or more whole PEM certificates with their line breaks, and no key.");

const target = object({
  /** The object's kind. @example "Deployment" */
  kind: z.string().optional(),
  /** Its name, with or without kustomize's hash. @example "ml-pipeline" */
  name: z.string().optional(),
  /** Its namespace, after any change by another setting. @example "kubeflow" */
  namespace: z.string().optional(),
  /** Its API group, to tell apart kinds of one name. @example "cert-manager.io" */
  group: z.string().optional(),
  /** Labels that it must have. @example { app: "ml-pipeline" } */
  labels: z.record(z.string(), z.string()).optional(),
  /** An entry of a ConfigMap that holds a YAML or JSON file. The patch then changes that file. @example "mesh" */
  key: z.string().min(1).optional(),
});
export interface PatchTarget extends z.input<typeof target> {}

const jsonPatch = z.array(data).min(1);
const patch = object({
  /** The objects to change. Matching none is an error. */
  target,
  /** A strategic-merge patch, or a list as a JSON patch. It may hold Outputs. @example { spec: { replicas: 2 } } */
  patch: choose((value) => (Array.isArray(value) ? jsonPatch : data)),
});
export interface PatchArgs extends z.input<typeof patch> {}

type Transform = (object: Manifest) => Manifest | null | undefined | void;
const ONLY_IN_A_PROGRAM = "must be a function, so only a program can give it. In a file, use `patches`.";
export const commonFields = object({
  /**
   * The cluster, as a kubeconfig's contents or path. Without it the `provider` option is used, or else the default
   * Kubernetes provider. It may be secret, and unknown in a preview. @example cluster.kubeconfigJson
   */
  kubeconfig: secret(leaf(z.string().min(1)), { isFile: true }).optional(),
  /** "26.03" or "26.03.1". Without it, a stack keeps the one that it runs, and a new one gets the default. @default "26.03" */
  release: text(/^[\w.-]+$/, 'a release, such as "26.03"').optional(),
  /** A file made by `pulumi-kubeflow lock`, for any other release, commit or fork. @example "kubeflow.lock.json" */
  lock: anyText.optional(),
  /** How long to wait for any one object or webhook. @default 600 */
  timeoutSeconds: z.int().min(1).max(86_400).default(600),
  /** Refuse any `up` or `destroy` that would delete users' data. @default true */
  protectData: z.boolean().default(true),
  /** The objects whose loss you accept, as `Kind/name` or `Kind/namespace/name`. All others stay protected. @example ["Profile/vision"] */
  allowDelete: z
    .array(text(/^[A-Z][A-Za-z0-9]*(\/[^\s/*]+){1,2}$/, "Kind/name or Kind/namespace/name, such as Profile/vision"))
    .optional(),
  /**
   * False turns off the library's own waits, its proofs that webhooks answer, and the checks that only save time. Only
   * the provider's waits remain, so a first install may fail. The checks against data loss still run. @default true
   */
  gates: z.boolean().default(true),
  /** Risks that you accept, each of which is otherwise refused. docs/reference/security.md describes them. @example ["plainHttp"] */
  allowUnsafe: z.array(z.enum(UNSAFE_CHOICES)).optional(),
  /** Take over objects that already exist, keeping their UIDs and credentials. @default false */
  adopt: z.boolean().default(false),
  /**
   * What Pulumi's state holds of a CRD: its name, versions and `hash`, or all of it as a `native` Kubernetes resource,
   * which policy packs and Pulumi's transforms can read. Without it: `native` under mocks, with `gates: false` or
   * `renderYamlToDirectory`, and in a program that has transforms, and otherwise `hash`. @example "native"
   */
  crdState: z.enum(["hash", "native"]).optional(),
  /** False drops descriptions from CRDs, which makes them smaller and empties `kubectl explain`. @default true */
  crdDescriptions: z.boolean().default(true),
  /** Where images are pulled from. */
  images: images.optional(),
  /** The cluster's DNS domain, and the trust domain of the mesh that is installed. @default "cluster.local" */
  clusterDomain: leaf(dnsName).optional(),
  /** Sets what this Kubernetes distribution needs. */
  distribution: z.enum(["gke", "eks", "aks", "k3s", "openshift"]).optional(),
  /** Where the platform's own pods run. DaemonSets and users' pods are not moved. */
  scheduling: scheduling.optional(),
  /** The platform's volumes. */
  storage: storage.optional(),
  /** Two replicas, a disruption budget and a spread for each workload that can take them. @default false */
  highAvailability: z.boolean().optional(),
  /** PodMonitors for Prometheus Operator, whose CRDs must be installed. @default false */
  monitoring: monitoring.optional(),
  /** Private CAs of the identity provider, the database, the object store and the registry, as PEM. @example ca.certPem */
  trustedCa: leaf(certificates).optional(),
  /** The HTTP proxy through which the platform's pods reach the outside. */
  proxy: proxySchema.optional(),
  /** Changes to any object, applied in order after every other setting and before planning. */
  patches: z.array(patch).default([]),
  /**
   * Called with each object after `patches`. Change it in place, return another, or return null to leave it out.
   * @example (object) => (object.kind === "PodDisruptionBudget" ? null : undefined)
   */
  transform: z.custom<Transform>((value) => typeof value === "function", { error: ONLY_IN_A_PROGRAM }).optional(),
});
/** Settings that every component takes. `Kubeflow` hands them to all of its components. */
export interface CommonArgs extends z.input<typeof commonFields> {}

/** `CommonArgs` once checked: defaults are filled in, and each Output is replaced by a placeholder. */
export type Common = z.output<typeof commonFields>;
