import type { ComponentSpec } from "../../blueprint/spec";
import { editEmbeddedYaml } from "../../manifest";
import { mustFind } from "../base";
import { type NotebooksConfig, notebooksSchema, type NotebooksSettings } from "./settings";
import { notebook } from "./verify";

export const notebooks: ComponentSpec<"Notebooks", NotebooksSettings, NotebooksConfig> = {
  id: "notebooks",
  className: "Notebooks",
  settings: notebooksSchema,
  presets: ["all-in-one"],
  overlays: [
    { path: /^applications\/(admission-webhook|jupyter|notebooks-v1)\// },
    { path: /^applications\/dashboard\//, names: /^poddefaults/ },
    { path: /^common\/istio[^/]*\/istio-(crds|namespace|install)\//, names: /^notebook-controller-exception$/ },
  ],
  requires: () => ["certManager", "gateway"],
  sharedNamespaces: () => ["kubeflow"],
  build({ jupyterImages: images, culling }, { upstream, common: { storage } }) {
    const objects = upstream.objectsOf("notebooks");
    if (culling) {
      Object.assign(mustFind(objects, "ConfigMap", "notebook-controller-config").data, {
        ENABLE_CULLING: "true",
        CULL_IDLE_TIME: String(culling.idleMinutes),
        IDLENESS_CHECK_PERIOD: String(culling.checkPeriodMinutes),
      });
    }
    if (images || storage?.className) {
      const { data } = mustFind(objects, "ConfigMap", "jupyter-web-app-config");
      editEmbeddedYaml(data, "spawner_ui_config.yaml", ({ spawnerFormDefaults: form }) => {
        if (images) form.image = { value: images[0], options: images };
        if (storage?.className) form.workspaceVolume.value.newPvc.spec.storageClassName = storage.className;
      });
    }
    return { objects, chosenImages: images };
  },
  webApp: { listPath: (namespace) => `/jupyter/api/namespaces/${namespace}/notebooks` },
  verify: [notebook],
};
