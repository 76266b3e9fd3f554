import { isDeepStrictEqual } from "node:util";
import { type Blueprint, ownObjects } from "../../blueprint/blueprint";
import { notYet, OK } from "../../cluster/poll";
import type { Manifest } from "../../manifest";
import { untilCondition } from "../../verify/jobs";
import type { VerifyStep } from "../../verify/step";
import { mustFind } from "../base";

const FIT = [
  "import joblib, sklearn.tree",
  "joblib.dump(sklearn.tree.DecisionTreeClassifier().fit([[0], [1]], [3, 7]), '/tmp/model/model.joblib')",
].join("; ");

/** KServe's own scikit-learn server. It fits its model as it starts, so nothing but the image has to be fetched. */
function modelIn(name: string, namespace: string, blueprint: Blueprint): Manifest {
  const runtime = mustFind(ownObjects(blueprint), "ClusterServingRuntime", "kserve-sklearnserver");
  const serve = `python -m sklearnserver --model_name=${name} --model_dir=/tmp/model --http_port=8080`;
  const container = {
    name: "kserve-container",
    image: runtime.spec.containers[0].image,
    command: ["sh", "-c", `mkdir -p /tmp/model && python -c "${FIT}" && exec ${serve}`],
    resources: { requests: { cpu: "100m", memory: "256Mi" }, limits: { cpu: "1", memory: "1Gi" } },
  };
  return {
    apiVersion: "serving.kserve.io/v1beta1",
    kind: "InferenceService",
    metadata: { name, namespace },
    spec: { predictor: { containers: [container] } },
  };
}

/** A profile admits requests straight from the gateway, and a prediction comes by way of Knative's own proxies. */
function policyIn(name: string, namespace: string): Manifest {
  return {
    apiVersion: "security.istio.io/v1beta1",
    kind: "AuthorizationPolicy",
    metadata: { name, namespace },
    spec: { selector: { matchLabels: { "serving.kserve.io/inferenceservice": name } }, rules: [{}] },
  };
}

export const model: VerifyStep = {
  name: "model",
  needs: ["kserve", "profiles"],
  logsIn: true,
  async run(context) {
    const { blueprint, scratch, session, until } = context;
    const browser = await session();
    const [name, namespace] = [scratch.nameFor("model"), await scratch.own()];
    await scratch.create(policyIn(name, namespace));
    const { status } = await untilCondition(
      context,
      await scratch.create(modelIn(name, namespace, blueprint)),
      "Ready",
    );
    const { host, pathname } = new URL(status.url);
    await until({ what: "the model to predict", pods: name }, async () => {
      const path = `${pathname.replace(/\/$/, "")}/v1/models/${name}:predict`;
      const page = await browser.send(path, { headers: { host }, json: { instances: [[1], [0]] } });
      return isDeepStrictEqual(page.json?.predictions, [7, 3]) ? OK : notYet(page.summary);
    });
    return "A model was served, and predicted correctly through the gateway.";
  },
};
