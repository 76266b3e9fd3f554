import type { z } from "zod";
import type { Request } from "../blueprint/blueprint";
import { compose } from "../blueprint/compose";
import { followTrainer, keysOf, missingPrerequisites } from "../blueprint/site";
import type { TrainerPart } from "../catalog/definition";
import { check } from "../config/check";
import { type Common, commonShape } from "../config/common-schema";
import {
  COMPONENT_KEYS,
  COMPONENT_SCHEMAS,
  type ComponentKey,
  type OverlaySource,
  overlaySchema,
  type Site,
  TRAINER_PART_SCHEMAS,
} from "../config/component-schema";
import { excludes, object } from "../config/fields";
import type { Installation, Prepared } from "../engine/installation";
import { type Slot, SLOTS } from "../engine/names";
import { KubeflowError } from "../errors";
import { unique } from "../manifest/walk";
import { type Backing, backingOf, type Provides, providesOf } from "./provides";

type Args = Record<string, unknown>;

/** Arguments that always hold a prerequisite. `profiles` and `crds` are settings too, elsewhere. */
const SINGLES = [...COMPONENT_KEYS.filter((key) => key !== "profiles"), "manager"];

function takePrerequisites(args: Args, subject: string): { rest: Args; backings: Backing[] } {
  const rest: Args = {};
  const backings: Backing[] = [];
  const take = (value: unknown, path: string): void => {
    const backing = backingOf(value);
    if (!backing)
      throw new KubeflowError(
        `${subject} has invalid settings:`,
        `${path}: must be a component, its \`provides\`, or the result of \`existing\`.`,
      );
    backings.push(backing);
  };
  for (const [key, value] of Object.entries(args)) {
    if (value === undefined) continue;
    if (key === "after") [value].flat().forEach((each, at) => take(each, `after[${at}]`));
    else if (key === "integrations" && Array.isArray(value)) {
      value.filter(backingOf).forEach((each) => take(each, key));
      rest[key] = value.filter((each) => !backingOf(each));
    } else if (SINGLES.includes(key) || backingOf(value)) take(value, key);
    else rest[key] = value;
  }
  return { rest, backings };
}

function ownSchemaOf(slot: Slot): z.ZodObject {
  if (slot === "overlays") return overlaySchema;
  return slot.startsWith("trainer-")
    ? TRAINER_PART_SCHEMAS[slot.slice("trainer-".length) as TrainerPart]
    : COMPONENT_SCHEMAS[slot as ComponentKey];
}

/** The component's own settings beside the common ones, checked together so that every problem is shown at once. */
function schemaOf(slot: Slot): z.ZodType<Common & Args> {
  const own = ownSchemaOf(slot);
  const checks = (own.def.checks ?? []) as z.core.$ZodCheck<unknown>[];
  return object({ ...commonShape, ...own.shape })
    .check(...checks)
    .superRefine(excludes("lock", "release"));
}

/** Components that work together must come from one release, and agree on the cluster's domain. */
function inherit(own: Common, precedents: readonly Installation[]): Common {
  const given = precedents.map(({ blueprint }) => blueprint.common);
  const { release, lock } = [own, ...given].find((each) => each.release ?? each.lock) ?? own;
  return { ...own, release, lock, clusterDomain: [own, ...given].map((each) => each.clusterDomain).find(Boolean) };
}

function refuseMissing(wanted: Site, given: Site, subject: string): void {
  // Whatever needs JobSet installs it if it is not given one.
  const missing = [...missingPrerequisites(wanted, { jobset: {}, ...given, ...wanted }).keys()];
  if (missing.length === 0) return;
  throw new KubeflowError(
    `${subject} lacks prerequisites:`,
    ...missing.map((key) => `${key}: is required. Pass a ${SLOTS[key as Slot]}.`),
  );
}

/** The installation of a component that is used on its own. */
export function prepare(slot: Slot, name: string, args: Args): Prepared {
  const subject = `${SLOTS[slot]} "${name}"`;
  const { rest, backings } = takePrerequisites(args, subject);
  const { settings, bindings } = check(schemaOf(slot), rest, subject, `${slot}.${name}`);

  const precedents = unique(
    backings.flatMap((each) => ("installation" in each ? [...each.installation.precedents, each.installation] : [])),
  );
  const known: Site = Object.assign({}, ...precedents.map(({ blueprint }) => blueprint.site));
  const described: Site = Object.assign({}, ...backings.map((each) => ("existing" in each ? each.existing : {})));
  const request = requestOf(slot, name, settings, { ...described, ...known });
  refuseMissing(request.site, { ...described, ...known }, subject);

  const steps = new Map(precedents.flatMap(({ blueprint }) => blueprint.plan.steps).map((step) => [step.key, step]));
  const precedent = precedents.length > 0 ? { site: known, steps: [...steps.values()] } : undefined;
  const describedOnly = keysOf(described).filter((key) => !known[key] && !request.site[key]);
  const site = { ...Object.fromEntries(describedOnly.map((key) => [key, described[key]])), ...request.site };
  const blueprint = compose({ ...request, site, common: inherit(settings, precedents), precedent, describedOnly });
  return { blueprint, bindings, precedents };
}

function requestOf(slot: Slot, name: string, settings: Args, given: Site): Omit<Request, "common"> {
  if (slot === "overlays") return { site: {}, overlays: { [name]: settings as OverlaySource } };
  if (slot !== "trainer" && !slot.startsWith("trainer-")) return { site: { [slot]: settings } };
  const part = slot === "trainer" ? undefined : (slot.slice("trainer-".length) as TrainerPart);
  const { version, namespace } = given.trainer ?? {};
  const site: Site = { trainer: { ...(part && { version, namespace }), ...settings } };
  if ((part ?? "manager") === "manager" && !given.jobset && !site.trainer!.existing) site.jobset = {};
  followTrainer(site);
  return { site, trainerParts: part && [part] };
}

/** The handle for something that others installed. Whoever takes it as a prerequisite verifies it. */
export function describeExisting(key: ComponentKey, args: Args, beneath: Site = {}): Provides {
  const { settings, bindings } = check(COMPONENT_SCHEMAS[key], args, `${SLOTS[key]}.existing`);
  if (bindings.size > 0)
    throw new KubeflowError(
      `${SLOTS[key]}.existing takes plain values.`,
      `To give Outputs, use \`new ${SLOTS[key]}(name, { existing })\`.`,
    );
  const existing: Site = { ...beneath, [key]: settings };
  const common = object(commonShape).parse({});
  const { steps } = compose({ common, site: existing, describedOnly: keysOf(existing) }).plan;
  return providesOf(
    steps.map(({ object: each }) => each),
    { existing },
  );
}
