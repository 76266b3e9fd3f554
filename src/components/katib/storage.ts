import { editEmbeddedYaml, type Manifest } from "../../manifest";
import { mustFind } from "../base";

/** An algorithm gets a claim under `resumePolicy: FromVolume`, and `pbt` always does. Katib fills in the rest of the claim. */
export function giveSuggestionsClass(objects: readonly Manifest[], className: string): void {
  editEmbeddedYaml(mustFind(objects, "ConfigMap", "katib-config").data, "katib-config.yaml", ({ runtime }) => {
    for (const suggestion of runtime?.suggestions ?? [])
      (suggestion.persistentVolumeClaimSpec ??= {}).storageClassName ??= className;
  });
}
