import { z } from "zod";
import { anyText, label, labelKey, labelValue, type Named, object, port, text } from "../../config/fields";

const appFields = object({
  /** The name of the app's Service. @example "mlflow" */
  service: label,
  /** The Service's port, which must speak plain HTTP. @example 5000 */
  port,
  /** The Service's namespace, which must be neither a profile nor the platform's. @example "mlflow" */
  namespace: label,
  /** Where the app is served. Without it, under its name. @example "/tracking/" */
  path: text(/^\/?[\w-]+(\/[\w-]+)*\/?$/, "a path of letters, digits, '-' and '_', such as /mlflow/").optional(),
  /** True passes `path` on, for an app that has been told its prefix. Otherwise the app sees `/`. @default false */
  keepPath: z.boolean().optional(),
  /** The text of its entry in the dashboard's menu. Without it, there is none. @example "MLflow" */
  menu: anyText.min(1, "must not be empty.").optional(),
  /** Labels from the Service's selector, for `render`, which cannot read them from the cluster. @example { app: "mlflow" } */
  selector: z
    .record(labelKey, labelValue)
    .refine((map) => Object.keys(map).length > 0, "must have a label.")
    .optional(),
});
export interface AppSettings extends z.input<typeof appFields> {}
export type AppConfig = z.output<typeof appFields>;
const app: Named<typeof appFields, AppSettings> = appFields;

export const appsByName = z.record(label, app);

export const appsSchema = object({
  /** The web apps, by name. */
  apps: appsByName,
});
export interface AppsSettings extends z.input<typeof appsSchema> {}
export type AppsConfig = z.output<typeof appsSchema>;
