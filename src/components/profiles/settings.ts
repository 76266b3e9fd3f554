import { z } from "zod";
import { amounts, distinctList, dnsName, email, label, leaf, object } from "../../config/fields";

const contributor = object({
  /** The contributor's identity. @example "bo@example.com" */
  email,
  /** What the contributor may do. @default "edit" */
  role: z.enum(["edit", "view"]).default("edit"),
});
export interface ContributorSettings extends z.input<typeof contributor> {}

const profile = object({
  /** The name of the profile and of its namespace. @example "research" */
  name: label,
  /** The owner's email. @example "ada@example.com" */
  owner: leaf(email),
  /** Other people with access. */
  contributors: distinctList(contributor, (each) => each.email).default([]),
  /** The namespace's ResourceQuota, by resource name. @example { cpu: 64, memory: "256Gi" } */
  quota: amounts.optional(),
  /** A Kueue cluster queue. The namespace gets a local queue called `default` that feeds it. @example "gpus" */
  clusterQueue: dnsName.optional(),
  /** Offer notebooks a token for the Pipelines API, as the PodDefault `access-ml-pipeline`. @default false */
  pipelinesToken: z.boolean().optional(),
});
export interface ProfileSettings extends z.input<typeof profile> {}

export const profilesSchema = object({
  /** Without it, upstream's example profile, which the first Dex user owns. */
  profiles: distinctList(profile, (each) => each.name).optional(),
});
export interface ProfilesSettings extends z.input<typeof profilesSchema> {}
export type ProfilesConfig = z.output<typeof profilesSchema>;
