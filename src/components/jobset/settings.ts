import type { z } from "zod";
import { image, leaf, object, version } from "../../config/fields";
import { existingSchema, notBesideExisting, placement, type PlacementSettings } from "../base";

const own = object({
  /** Without it, the one that comes with Trainer: 0.10 with 2.1, 0.11 with 2.2, 0.12 with 2.3. @example "0.11" */
  version: version({ "0.10": "v0.10.1", "0.11": "v0.11.0", "0.12": "v0.12.0" }).optional(),
  /** Replaces the controller's image. @example "registry.example.com/jobset:v0.11.0" */
  image: leaf(image).optional(),
  /** Use a JobSet that others installed. It is verified and never changed. */
  existing: existingSchema.optional(),
});
export interface JobSetSettings extends PlacementSettings, z.input<typeof own> {}

export const jobsetSchema = object({ ...placement.shape, ...own.shape }).superRefine(notBesideExisting);
export type JobSetConfig = z.output<typeof jobsetSchema>;
