import type { EnabledComponents } from "../../blueprint/spec";
import { ReleaseMismatch } from "../../errors";
import { editEmbeddedJson, type Manifest } from "../../manifest";
import { appsIn } from "../apps/provides";
import type { DashboardConfig } from "./settings";

const MODEL_REGISTRY = { type: "item", link: "/model-registry/", text: "Model Registry", icon: "assignment" };

/** An entry of the menu opens in the dashboard's frame, and an external link in a new tab. */
export function addLinks(
  objects: readonly Manifest[],
  { links = [] }: DashboardConfig,
  enabled: EnabledComponents,
): void {
  const apps = appsIn(enabled).flatMap(({ menu, path }) =>
    menu ? { type: "item", link: path, text: menu, icon: "apps" } : [],
  );
  const external = links.map(({ text, url, icon }) => ({ type: "item", iframe: false, link: url, text, icon }));
  const maps = objects.filter(({ kind, data }) => kind === "ConfigMap" && data?.links);
  if (maps.length === 0 && apps.length + external.length > 0)
    throw new ReleaseMismatch("components.dashboard: this release has no ConfigMap of links to add to.");
  for (const { data } of maps) {
    const lacksRegistry = enabled.modelRegistry && !data.links.includes(`"${MODEL_REGISTRY.link}"`);
    const menu = [...(lacksRegistry ? [MODEL_REGISTRY] : []), ...apps];
    if (menu.length > 0) editEmbeddedJson(data, "links", ({ menuLinks }) => menuLinks.push(...menu));
    if (external.length > 0) editEmbeddedJson(data, "links", (all) => (all.externalLinks ??= []).push(...external));
  }
}
