import { z } from "zod";
import type { CommonArgs } from "./args";
import * as field from "./fields";

const { choose, leaf, object } = field;

export const toleration = object({
  key: leaf(field.labelKey).optional(),
  operator: z.enum(["Equal", "Exists"]).optional(),
  value: leaf(field.labelValue).optional(),
  effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]).optional(),
  tolerationSeconds: z.int().optional(),
}).superRefine(({ key, operator, value, effect, tolerationSeconds }, context) => {
  if (operator === "Exists" && value) field.problem(context, ["value"], "must be left out with the operator Exists.");
  if (operator !== "Exists" && !key) field.problem(context, ["key"], "is required unless the operator is Exists.");
  if (tolerationSeconds !== undefined && effect !== "NoExecute")
    field.problem(context, ["tolerationSeconds"], "needs the effect NoExecute.");
});

export const amounts = z.record(field.labelKey, field.quantity);
export const secretText = leaf(field.anyText.min(1, { error: "must not be empty." }));

const pullSecret = object({ name: field.dnsName, dockerConfigJson: secretText });
const jsonPatch = z.array(field.data).min(1);
const registry = field.text(
  /^[a-z0-9][a-z0-9.-]*(:\d+)?(\/[a-z0-9][a-z0-9._-]*)*\/?$/,
  "a host with an optional port and path, such as registry.example.com:5000/mirror",
);

const patch = object({
  target: object({
    kind: z.string().optional(),
    name: z.string().optional(),
    namespace: z.string().optional(),
    group: z.string().optional(),
    labels: z.record(z.string(), z.string()).optional(),
  }),
  patch: choose((value) => (Array.isArray(value) ? jsonPatch : field.data)),
});

export const commonShape = {
  kubeconfig: leaf(z.string().min(1)).optional(),
  release: field.text(/^[\w.-]+$/, 'a release, such as "26.03"').optional(),
  lock: field.anyText.optional(),
  timeoutSeconds: z.int().min(1).max(86_400).default(600),
  protectData: z.boolean().default(true),
  gates: z.boolean().default(true),
  adopt: z.boolean().default(false),
  crdDescriptions: z.boolean().default(true),
  images: object({
    registry: leaf(registry.transform((prefix) => prefix.replace(/\/$/, ""))).optional(),
    overrides: z.record(field.image, leaf(field.image)).optional(),
    pullSecrets: z.array(choose((value) => (typeof value === "object" ? pullSecret : leaf(field.dnsName)))).optional(),
  }).optional(),
  clusterDomain: leaf(field.dnsName).optional(),
  distribution: z.enum(["gke", "eks", "aks", "k3s", "openshift"]).optional(),
  scheduling: object({
    nodeSelector: z.record(field.labelKey, leaf(field.labelValue)).optional(),
    tolerations: z.array(toleration).optional(),
    resources: z.record(z.string(), object({ requests: amounts.optional(), limits: amounts.optional() })).optional(),
  }).optional(),
  storage: object({ className: leaf(field.dnsName).optional() }).optional(),
  patches: z.array(patch).default([]),
  transform: z
    .custom<NonNullable<CommonArgs["transform"]>>((value) => typeof value === "function", {
      error: "must be a function, so only a program can give it. In a file, use `patches`.",
    })
    .optional(),
} satisfies Record<keyof CommonArgs, z.ZodType>;

export const commonSchema = object(commonShape).superRefine(field.excludes("lock", "release"));

/** `CommonArgs` once checked: defaults filled in, and each Output replaced by a placeholder. */
export type Common = z.output<typeof commonSchema>;
