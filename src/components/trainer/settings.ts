import { z } from "zod";
import { image, leaf, object, version } from "../../config/fields";
import { existingSchema, notBesideExisting, placement, type PlacementSettings, runtimeChoice } from "../base";

/** The tag that each minor version stands for. */
export const TRAINER_VERSIONS = { "2.1": "v2.1.0", "2.2": "v2.2.0", "2.3": "v2.3.0" };
export type TrainerVersion = keyof typeof TRAINER_VERSIONS;

export const crdsSchema = object({
  /** 2.1, 2.2 or 2.3. Without it, the release's own, or 2.2 in the `batch` preset. @example "2.3" */
  version: version(TRAINER_VERSIONS).optional(),
});
export interface TrainerCrdsSettings extends z.input<typeof crdsSchema> {}

const managerOwn = object({
  /** Replaces the manager's image. @example "registry.example.com/trainer-controller-manager:v2.3.0" */
  image: leaf(image).optional(),
});
export interface TrainerManagerSettings extends TrainerCrdsSettings, PlacementSettings, z.input<typeof managerOwn> {}
export const managerSchema = object({ ...placement.shape, ...crdsSchema.shape, ...managerOwn.shape });

const runtimesOwn = object({
  /** All, none, or a list of upstream's names and of your own objects. @default "all" @example ["torch-distributed"] */
  runtimes: runtimeChoice.optional(),
});
export interface TrainingRuntimesSettings extends TrainerCrdsSettings, z.input<typeof runtimesOwn> {}
export const runtimesSchema = object({ ...crdsSchema.shape, ...runtimesOwn.shape });

const own = object({
  /** False installs no CRDs, and verifies that others did. @default true */
  crds: z.boolean().optional(),
  /** Use a Trainer that others installed. Runtimes are then added only if `runtimes` asks for them. */
  existing: existingSchema.optional(),
});
export interface TrainerSettings extends TrainerManagerSettings, TrainingRuntimesSettings, z.input<typeof own> {}
export const trainerSchema = object({ ...managerSchema.shape, ...runtimesOwn.shape, ...own.shape }).superRefine(
  notBesideExisting,
);

export type TrainerPart = "crds" | "manager" | "runtimes";
/** `part` is set when the user made one of Trainer's three parts by itself. */
export type TrainerConfig = z.output<typeof trainerSchema> & { part?: TrainerPart };
