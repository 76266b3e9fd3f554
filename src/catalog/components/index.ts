import type { ComponentKey } from "../../config/component-schema";
import { asShipped, type Definition } from "../definition";
import { certManager } from "./cert-manager";
import { dashboard } from "./dashboard";
import { dex } from "./dex";
import { gateway } from "./gateway";
import { istio } from "./istio";
import { katib } from "./katib";
import { kueue } from "./kueue";
import { modelRegistry } from "./model-registry";
import { namespaces } from "./namespaces";
import { notebooks } from "./notebooks";
import { oauth2Proxy } from "./oauth2-proxy";
import { jobOperator } from "./operators";
import { pipelines } from "./pipelines";
import { profiles } from "./profiles";
import { knative, kserve } from "./serving";
import { jobset, trainer } from "./trainer";

export const DEFINITIONS: { [Key in ComponentKey]: Definition<Key> } = {
  namespaces,
  certManager,
  istio,
  gateway,
  dex,
  oauth2Proxy,
  jobset,
  trainer,
  kuberay: jobOperator("kuberay"),
  trainingOperator: jobOperator("trainingOperator"),
  sparkOperator: asShipped("sparkOperator"),
  knative,
  kserve,
  pipelines,
  katib,
  notebooks,
  tensorboards: asShipped("tensorboards", "gateway"),
  volumes: asShipped("volumes", "certManager", "gateway"),
  kueue,
  profiles,
  dashboard,
  modelRegistry,
};

export function definitionOf(key: ComponentKey): Definition<ComponentKey> {
  return DEFINITIONS[key];
}
