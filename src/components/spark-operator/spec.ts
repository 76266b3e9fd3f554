import { type Manifest, setEnv } from "../../manifest";
import { INJECT } from "../../plan/injection";
import { firstContainer, type NoSettings, noSettings, openToUsers, type MemberSpec } from "../base";
import { istioIn } from "../istio/provides";
import { shuffle } from "./verify";

const CONTROLLER = "spark-operator-controller";

/** The controller runs `spark-submit`, which takes Java's properties as defaults. An application's own label wins. */
function leaveOutSidecars(objects: readonly Manifest[]): void {
  const options = ["driver", "executor"].map((role) => `-Dspark.kubernetes.${role}.label.${INJECT}=false`);
  setEnv(firstContainer(objects, CONTROLLER), "SPARK_SUBMIT_OPTS", options.join(" "));
}

export const sparkOperator: MemberSpec<"SparkOperator", NoSettings> = {
  id: "sparkOperator",
  className: "SparkOperator",
  settings: noSettings,
  presets: ["all-in-one"],
  source: { overlays: [{ path: /^applications\/spark\// }] },
  sharedNamespaces: () => ["kubeflow"],
  workloads: {
    [CONTROLLER]: { replicas: "elected", metrics: { port: 8080 } },
    "spark-operator-webhook": { replicas: "elected", metrics: { port: 8080 } },
  },
  build(_, { upstream, enabled }) {
    const objects = upstream.objectsOf("sparkOperator");
    openToUsers(objects, "sparkconnects.sparkoperator.k8s.io");
    // The injector of the bundled mesh knows Spark's pods.
    if (istioIn(enabled)?.existing) leaveOutSidecars(objects);
    return { objects };
  },
  verify: [shuffle],
};
