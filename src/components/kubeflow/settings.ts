import { z } from "zod";
import { type ComponentSpec, PRESETS } from "../../blueprint/spec";
import { type CommonArgs, commonFields } from "../../config/common";
import { choose, excludes, label, type Named, object } from "../../config/fields";
import { overlaySchema, type OverlaySettings } from "../../config/overlay";
import { CATALOG, COMPONENTS } from "..";
import { appsByName } from "../apps/settings";
import type { GivenComponents, MemberSpec } from "../base";
import type { GatewaySettings } from "../gateway/settings";

type Components = typeof COMPONENTS;
type Switch<Id extends keyof Components> = Id extends "gateway" ? boolean : boolean | SettingsOf<Components[Id]>;
type SettingsOf<Spec> = Spec extends MemberSpec<string, infer Settings> ? Settings : never;
type Switches = { [Id in keyof Components as Exclude<Id, "namespaces" | "apps">]?: Switch<Id> };
export interface ComponentsArgs extends Switches {}

const quoted = "must be true, false or a map of settings, without quotes.";
const toggle = z.boolean({ error: ({ input }) => (typeof input === "string" ? quoted : undefined) });

function switchOf({ id, settings }: ComponentSpec): z.ZodType {
  if (CATALOG.shared.topLevelSettings.includes(id))
    return z.boolean(`must be true or false. The ${id}'s settings go under the top-level \`${id}\`.`).optional();
  return choose((value) => (typeof value === "object" && value !== null ? settings : toggle)).optional();
}

const switchable = CATALOG.specs.filter((spec) => spec !== COMPONENTS.namespaces && spec !== COMPONENTS.apps);
const switches = object(Object.fromEntries(switchable.map((spec) => [spec.id, switchOf(spec)])));
const components = switches as z.ZodType<GivenComponents, ComponentsArgs>;
const topLevelGateway: z.ZodType<object, GatewaySettings> = COMPONENTS.gateway.settings;
const overlay: Named<typeof overlaySchema, OverlaySettings> = overlaySchema;

const own = object({
  /** Which components are on unless `components` says otherwise. @default "all-in-one" */
  preset: z.enum(PRESETS).default("all-in-one"),
  /** For each component: false, true, or its settings, which also switch it on. @example { katib: false } */
  components: components.default({}),
  /** How browsers reach the platform. */
  gateway: topLevelGateway.optional(),
  /** Your own web apps by name, served behind the platform's login. */
  apps: appsByName.default({}),
  /** Your own manifests by name, ordered with the platform's. */
  overlays: z.record(label, overlay).default({}),
});
export interface KubeflowArgs extends CommonArgs, z.input<typeof own> {}

/** The one schema behind `Kubeflow`'s arguments, stack config and the command's files. */
export const kubeflowSchema = object({ ...commonFields.shape, ...own.shape }).superRefine(excludes("lock", "release"));
