import { editEmbeddedYaml } from "../../manifest/yaml";
import { type Definition, mustFind } from "../definition";

export const notebooks: Definition<"notebooks"> = {
  requires: () => ["certManager", "gateway"],
  homes: () => ["kubeflow"],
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
    return { objects };
  },
};
