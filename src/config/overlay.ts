import { z } from "zod";
import { anyText, data, exactlyOne, label, object } from "./fields";

export const overlaySchema = object({
  /** A kustomize folder, a folder of YAML files, or one file. @example "./jobs" */
  path: anyText.optional(),
  /** A YAML stream. @example readFileSync("jobs.yaml", "utf8") */
  yaml: z.string().optional(),
  /** Objects, which may hold Outputs. @example [{ apiVersion: "v1", kind: "Namespace", metadata: { name: "a" } }] */
  objects: z.array(data).optional(),
  /** For objects that need a namespace and name none. @default "default" */
  namespace: label.default("default"),
}).superRefine(exactlyOne("path", "yaml", "objects"));
/** Give exactly one of `path`, `yaml` and `objects`. */
export interface OverlaySettings extends z.input<typeof overlaySchema> {}
export type OverlaySource = z.output<typeof overlaySchema>;
