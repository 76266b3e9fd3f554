import { z } from "zod";
import { commonShape } from "./common-schema";
import type { ComponentsArgs, KubeflowArgs } from "./component-args";
import { COMPONENT_KEYS, COMPONENT_SCHEMAS, type ComponentKey, overlaySchema, type Settings } from "./component-schema";
import { choose, excludes, label, object } from "./fields";

const toggle = z.boolean({
  error: ({ input }) =>
    typeof input === "string" ? "must be true, false or a map of settings, without quotes." : undefined,
});
const gatewayToggle = z.boolean({
  error: "must be true or false. The gateway's settings go under the top-level `gateway`.",
});

function switchable(key: ComponentKey): z.ZodType {
  const settings = COMPONENT_SCHEMAS[key];
  if (key === "gateway") return gatewayToggle.optional();
  return choose((value) => (typeof value === "object" && value !== null ? settings : toggle)).optional();
}

const components = object(
  Object.fromEntries(COMPONENT_KEYS.filter((key) => key !== "namespaces").map((key) => [key, switchable(key)])),
) as z.ZodType<{ [Key in keyof ComponentsArgs]?: boolean | Settings<Key> }>;

/** The one schema behind `Kubeflow`'s arguments, stack config and the command's files. */
export const kubeflowSchema = object({
  ...commonShape,
  preset: z.enum(["all-in-one", "trainer", "batch"]).default("all-in-one"),
  components: components.default({}),
  gateway: COMPONENT_SCHEMAS.gateway.optional(),
  overlays: z.record(label, overlaySchema).default({}),
} satisfies Record<keyof KubeflowArgs, z.ZodType>).superRefine(excludes("lock", "release"));

export type KubeflowSettings = z.output<typeof kubeflowSchema>;
