import { z } from "zod";
import { pullSecret } from "../../config/common";
import {
  annotations,
  anyText,
  data,
  distinctList,
  dnsName,
  label,
  labels,
  leaf,
  type Named,
  object,
  person,
  problem,
} from "../../config/fields";
import { suggest } from "../../errors";
import { isPlaceholder, parseQuantity } from "../../manifest";
import { containerAmounts, quota } from "./amounts";

const contributor = object({
  /** The contributor's identity. @example "bo@example.com" */
  email: person,
  /** What the contributor may do. An admin can also grant roles, and a viewer can open no notebook. @default "edit" */
  role: z.enum(["admin", "edit", "view"]).default("edit"),
});
export interface ContributorSettings extends z.input<typeof contributor> {}

const limitRange = object({
  /** What a container requests if it asks for nothing. @example { cpu: "100m" } */
  defaultRequest: containerAmounts.optional(),
  /** Its limits if it states none. @example { memory: "4Gi" } */
  default: containerAmounts.optional(),
  /** The highest limits that it may state. @example { memory: "64Gi" } */
  max: containerAmounts.optional(),
}).superRefine((given, context) => {
  const pairs = [
    ["defaultRequest", "default"],
    ["defaultRequest", "max"],
    ["default", "max"],
  ] as const;
  for (const [lower, upper] of pairs) {
    for (const [name, amount] of Object.entries(given[lower] ?? {}))
      if (parseQuantity(amount) > parseQuantity(given[upper]?.[name]))
        problem(context, [lower, name], `must not be above its \`${upper}\`.`);
  }
});
export interface LimitRangeSettings extends z.input<typeof limitRange> {}

const podDefault = object({
  /** A pod gets it by having the label `<name>: "true"`. @example "proxy" */
  name: label,
  /** What the notebook form calls it. Without it, `name`. @example "Use the company's proxy" */
  description: anyText.optional(),
  /** The fields of a PodDefault's spec. @example { env: [{ name: "HTTPS_PROXY", value: "http://proxy:3128" }] } */
  spec: data,
});
export interface PodDefaultSettings extends z.input<typeof podDefault> {}

/** The mesh, the policies between profiles and the platform's controllers find a profile's namespace by these. */
const PLATFORM_LABEL =
  /^(istio-injection|control-plane|app\.kubernetes\.io\/part-of|kubernetes\.io\/metadata\.name|([\w.-]+\.)?(istio\.io|kubeflow\.org)\/.*)$/;
const POD_SECURITY = /^pod-security\.kubernetes\.io\/(enforce|audit|warn)$/;
const LEVELS = ["privileged", "baseline", "restricted"];
const namespaceLabels = labels.superRefine((given, context) => {
  for (const key of Object.keys(given).filter((each) => PLATFORM_LABEL.test(each)))
    problem(context, [key], "is a label on which the platform relies. Remove it.");
  for (const [key, level] of Object.entries(given))
    if (POD_SECURITY.test(key) && !LEVELS.includes(level) && !isPlaceholder(level))
      problem(context, [key], `is no level of Pod Security. ${suggest(level, LEVELS)}`);
});

const team = object({
  /** The namespace's ResourceQuota, by resource name. @example { cpu: 64, memory: "256Gi" } */
  quota: quota.optional(),
  /** The amounts that containers in the namespace get, and may ask for. */
  limitRange: limitRange.optional(),
  /** What users can add to their notebooks by ticking a box. */
  podDefaults: distinctList(podDefault, (each) => each.name).optional(),
  /** Pull secrets for the namespace's pods, beside those of `images.pullSecrets`. @example ["team-registry"] */
  pullSecrets: z.array(pullSecret).optional(),
  /** Labels for the namespace. @example { "example.com/cost-center": "4711" } */
  labels: namespaceLabels.optional(),
  /** A Kueue cluster queue. The namespace gets a local queue called `default` that feeds it. @example "gpus" */
  clusterQueue: dnsName.optional(),
  /** Offer notebooks a token for the Pipelines API, as the PodDefault `access-ml-pipeline`. @default false */
  pipelinesToken: z.boolean().optional(),
  /** Let its people and pods see its Kueue queues and what waits in them. @default false */
  viewQueue: z.boolean().optional(),
  /** Whether it has a model registry, with a database of its own. Without it, only the main registry's profile has one. @example true */
  modelRegistry: z.boolean().optional(),
});
export interface TeamSettings extends z.input<typeof team> {}
export type TeamConfig = z.output<typeof team>;

const profileOwn = object({
  /** The name of the profile and of its namespace. @example "research" */
  name: label,
  /** The owner, as the login names them. @example "ada@example.com" */
  owner: leaf(person),
  /** Other people with access. */
  contributors: distinctList(contributor, (each) => each.email).default([]),
  /** End everybody's access but the `admins`', revoke its storage key, and keep its volumes. @default false */
  suspend: z.boolean().optional(),
  /** Give it the runs and files of a removed profile that had this name and another owner. @default false */
  inheritData: z.boolean().optional(),
  /** For `default-editor`, as which its notebooks and runs work. @example { "eks.amazonaws.com/role-arn": role.arn } */
  serviceAccountAnnotations: annotations.optional(),
});
export interface ProfileSettings extends TeamSettings, z.input<typeof profileOwn> {}
const profileFields = object({ ...profileOwn.shape, ...team.shape });
const profile: Named<typeof profileFields, ProfileSettings> = profileFields;

export const profilesSchema = object({
  /** Without it, upstream's example profile, which the one Dex user owns. */
  profiles: distinctList(profile, (each) => each.name).optional(),
  /** For every declared profile. One that `selfService` makes gets `quota`, `limitRange`, `podDefaults` and `pipelinesToken`. A profile's own key replaces the one of the same name, but its `labels` are added. */
  defaults: team.optional(),
  /** The platform's administrators, who are admins of every profile, and open its pages only as members. @example ["ops@example.com"] */
  admins: distinctList(person, (each) => each).optional(),
  /** Let a new user make a profile of their own, named after them, at their first login. @default false */
  selfService: z.boolean().optional(),
});
export interface ProfilesSettings extends z.input<typeof profilesSchema> {}
export type ProfilesConfig = z.output<typeof profilesSchema>;
