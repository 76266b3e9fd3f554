import { z } from "zod";
import { toleration } from "../../config/common";
import { anyText, distinctList, image, label, labelKey, leaf, object, text } from "../../config/fields";

const culling = object({
  /** How long a notebook may be idle. @default 1440 */
  idleMinutes: z.int().min(1).default(1440),
  /** How often the controller looks. @default 1 */
  checkPeriodMinutes: z.int().min(1).default(1),
});
export interface CullingSettings extends z.input<typeof culling> {}

const gpu = object({
  /** The resource that its device plugin offers. @example "nvidia.com/gpu" */
  resource: labelKey,
  /** What the form calls it. @example "NVIDIA" */
  name: anyText,
});
export interface GpuSettings extends z.input<typeof gpu> {}

const tolerationGroup = object({
  /** What the form calls it. @example "gpu-nodes" */
  name: label,
  /** What a notebook in this group tolerates. */
  tolerations: z.array(toleration).min(1),
});
export interface TolerationGroupSettings extends z.input<typeof tolerationGroup> {}

/** The form reads a size as a number of gibibytes, whatever its unit. */
const gibibytes = text(/^\d+(\.\d+)?Gi$/, 'a size in Gi, such as "4Gi"');
const images = z.array(leaf(image)).min(1);
export const notebooksSchema = object({
  /** The JupyterLab images that users choose from, the default first. @example ["registry.example.com/lab:3"] */
  jupyterImages: images.optional(),
  /** The same for VS Code. @example ["registry.example.com/code:3"] */
  vscodeImages: images.optional(),
  /** The same for RStudio. @example ["registry.example.com/rstudio:3"] */
  rstudioImages: images.optional(),
  /** The cores that the form suggests. Without it, upstream's. @example 2 */
  cpu: z.number().positive().optional(),
  /** The memory that the form suggests. Without it, upstream's. @example "8Gi" */
  memory: gibibytes.optional(),
  /** The size of workspace that the form suggests. Without it, upstream's. @example "20Gi" */
  workspaceSize: gibibytes.optional(),
  /** The kinds of GPU that the form offers, in place of upstream's. */
  gpus: distinctList(gpu, (each) => each.resource).optional(),
  /** The sets of tolerations that the form offers. */
  tolerationGroups: distinctList(tolerationGroup, (each) => each.name).optional(),
  /** Stop notebooks that are idle. */
  culling: culling.optional(),
});
export interface NotebooksSettings extends z.input<typeof notebooksSchema> {}
export type NotebooksConfig = z.output<typeof notebooksSchema>;
