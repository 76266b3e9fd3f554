import type { z } from "zod";
import type { Blueprint } from "../../blueprint/blueprint";
import { compose } from "../../blueprint/compose";
import type { EnabledComponents } from "../../blueprint/spec";
import { Upstream } from "../../blueprint/upstream";
import { type Binding, check } from "../../config/check";
import { KubeflowError } from "../../errors";
import { lockFor } from "../../releases";
import { CATALOG } from "..";
import { kubeflowSchema } from "./settings";

/** What `Kubeflow` installs for these arguments. `subject` names them in an error. */
export function composePlatform(
  args: unknown,
  subject: string,
): { blueprint: Blueprint; bindings: ReadonlyMap<string, Binding> } {
  const { settings, bindings } = check(kubeflowSchema, args, subject);
  const { preset, overlays } = settings;
  const upstream = new Upstream(CATALOG, lockFor(settings));
  const enabled = CATALOG.complete(chooseComponents(settings, upstream), preset);
  const missing = CATALOG.missingPrerequisites(enabled, enabled).map(
    ([needed, users]) =>
      `components.${needed}: is off, but ${users.map(({ id }) => id).join(", ")} ${users.length > 1 ? "need" : "needs"} it.`,
  );
  if (missing.length > 0) {
    throw new KubeflowError(
      `${subject} lacks prerequisites:`,
      ...missing,
      "Switch each on, use one that exists with `{ existing: {} }` where that is offered, or switch off what needs it.",
    );
  }
  const request = { common: settings, enabled, overlays, wholeRelease: preset === "all-in-one" };
  return { blueprint: compose(request, upstream), bindings };
}

function chooseComponents(
  { preset, components, gateway }: z.output<typeof kubeflowSchema>,
  upstream: Upstream,
): EnabledComponents {
  const enabled: Record<string, object> = {};
  for (const spec of CATALOG.specs) {
    // The whole platform is whatever the release's `example` has.
    const isInPreset = spec.presets.includes(preset) && (preset !== "all-in-one" || upstream.has(spec.id));
    const value = components[spec.id] ?? (isInPreset && !spec.isUnneeded?.(components));
    if (value) enabled[spec.id] = value === true ? spec.settings.parse({}) : value;
  }
  if (!gateway) return enabled;
  if (enabled.gateway) return { ...enabled, gateway };
  throw new KubeflowError(
    "gateway: has no effect, because the gateway is off.",
    "Remove it, or switch on `components.gateway` and `components.istio`.",
  );
}
