import { z } from "zod";
import { image, leaf, object } from "../../config/fields";

const culling = object({
  /** How long a notebook may be idle. @default 1440 */
  idleMinutes: z.int().min(1).default(1440),
  /** How often the controller looks. @default 1 */
  checkPeriodMinutes: z.int().min(1).default(1),
});
export interface CullingSettings extends z.input<typeof culling> {}

export const notebooksSchema = object({
  /** The JupyterLab images that users choose from, the default first. @example ["registry.example.com/lab:3"] */
  jupyterImages: z.array(leaf(image)).min(1).optional(),
  /** Stop notebooks that are idle. */
  culling: culling.optional(),
});
export interface NotebooksSettings extends z.input<typeof notebooksSchema> {}
export type NotebooksConfig = z.output<typeof notebooksSchema>;
