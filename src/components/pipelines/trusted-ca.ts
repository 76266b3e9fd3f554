import { editEmbeddedYaml, type Manifest } from "../../manifest";
import { caVolume, mountCa, nameCa } from "../../transform/trusted-ca";
import { mustFind } from "../base";

/**
 * Has each pod of a run trust the CA in a ConfigMap of its namespace. Argo's `wait` container, which saves the logs, sees
 * the mounts of `main` under /mainctrfs.
 */
export function trustCaInRuns(objects: readonly Manifest[], configMap: string): void {
  const { data } = mustFind(objects, "ConfigMap", "workflow-controller-configmap");
  editEmbeddedYaml(data, "mainContainer", mountCa);
  editEmbeddedYaml(data, "executor", (container) => nameCa(container, "/mainctrfs"));
  // Argo adds one of a workflow's `volumes` only if a template mounts it, and the mount above is in no template.
  editEmbeddedYaml(data, "workflowDefaults", (workflow) =>
    // A run outside any profile has no such ConfigMap, and must start all the same.
    editEmbeddedYaml((workflow.spec ??= {}), "podSpecPatch", (pod) => {
      pod.volumes = [...(pod.volumes ?? []), caVolume(configMap, true)];
    }),
  );
}
