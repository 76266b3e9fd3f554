import { type EnabledComponents, settingsReader } from "../../blueprint/spec";
import { DEFAULT_MESH } from "../../validate/sidecar";
import type { IstioConfig } from "./settings";

export const istioIn = settingsReader<IstioConfig>("istio");

/** istiod's namespace. */
export function meshNamespaceOf(enabled: EnabledComponents): string {
  return istioIn(enabled)?.existing?.namespace ?? DEFAULT_MESH.rootNamespace;
}
