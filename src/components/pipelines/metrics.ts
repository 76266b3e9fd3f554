import type { Metrics } from "../../edits/workload";
import { editEmbeddedYaml, type Manifest, podSpecOf } from "../../manifest";
import { mustFind } from "../base";

const STORE_PORT = 9327;

export const STORE_METRICS: Metrics = {
  port: STORE_PORT,
  turnOn(store) {
    // SeaweedFS otherwise listens only at its pod's address, and a sidecar asks at localhost.
    podSpecOf(store).containers[0].args?.push(`-metricsPort=${STORE_PORT}`, "-metricsIp=0.0.0.0");
    return [];
  },
};

/** Before Argo 3.6 the controller serves its metrics over plain HTTP, unless it is told otherwise. */
export function secureArgoMetrics(objects: readonly Manifest[]): void {
  editEmbeddedYaml(mustFind(objects, "ConfigMap", "workflow-controller-configmap").data, "metricsConfig", (config) => {
    config.secure = true;
  });
}
