import { type EnabledComponents, settingsReader } from "../../blueprint/spec";
import type { AppConfig, AppsConfig } from "./settings";

export interface App extends AppConfig {
  name: string;
  /** It starts and ends with a slash. */
  path: string;
}

export function appsIn(enabled: EnabledComponents): App[] {
  return Object.entries(settingsReader<AppsConfig>("apps")(enabled)?.apps ?? {}).map(([name, app]) => ({
    ...app,
    name,
    path: `/${(app.path ?? name).replace(/^\/|\/$/g, "")}/`,
  }));
}
