import { byFlag, type NoSettings, noSettings, openToUsers, type MemberSpec } from "../base";
import { type GatedWebhook, gateWebhook } from "../profiles/provides";
import { shuffle } from "./verify";

/** It answers with the variables and volumes of the SparkApplication that a pod names. */
const WEBHOOK: GatedWebhook = {
  deployment: "spark-operator-webhook",
  service: ["spark-operator-webhook-svc", 9443],
  port: 9443,
  listenOn: byFlag("--webhook-port"),
};

export const sparkOperator: MemberSpec<"SparkOperator", NoSettings> = {
  id: "sparkOperator",
  className: "SparkOperator",
  settings: noSettings,
  presets: ["all-in-one"],
  source: { overlays: [{ path: /^applications\/spark\// }] },
  sharedNamespaces: () => ["kubeflow"],
  workloads: {
    "spark-operator-controller": { replicas: "elected", metrics: { port: 8080 } },
    "spark-operator-webhook": { replicas: "elected", metrics: { port: 8080 } },
  },
  build(_, { upstream, enabled }) {
    const objects = upstream.objectsOf("sparkOperator");
    openToUsers(objects, "sparkconnects.sparkoperator.k8s.io");
    // With no mesh there are no teams, and no network policies.
    return { objects: [...objects, ...(enabled.istio ? gateWebhook(objects, WEBHOOK) : [])] };
  },
  verify: [shuffle],
};
