import { z } from "zod";
import { anyText, leaf, object, text } from "../../config/fields";

/** An Output's value is bound inside JSON, so a link may hold no quote or backslash. */
const target = text(
  /^(\/(?!\/)|https?:\/\/(?=.))[^\p{Z}\p{C}"\\<>]*$/u,
  "a path on the platform's host, or an http or https URL",
);

const link = object({
  /** What the menu shows. @example "Team wiki" */
  text: anyText.min(1, "must not be empty."),
  /** A URL, or a path on the platform's host. It opens in a new tab. @example "https://wiki.example.com/ml" */
  url: leaf(target),
  /** The name of a Material icon that the dashboard has. @default "link" */
  icon: text(/^[a-z0-9:_-]+$/, "an icon's name, such as book").default("link"),
});
export interface LinkSettings extends z.input<typeof link> {}

export const dashboardSchema = object({
  /** Links to add below the menu. */
  links: z.array(link).optional(),
});
export interface DashboardSettings extends z.input<typeof dashboardSchema> {}
export type DashboardConfig = z.output<typeof dashboardSchema>;
