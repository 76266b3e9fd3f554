import { isDeepStrictEqual } from "node:util";
import { ownObjects } from "../../blueprint/blueprint";
import { notYet, OK } from "../../cluster/poll";
import { findObject, type Manifest } from "../../manifest";
import { untilCondition } from "../../verify/jobs";
import { Skipped, type VerifyStep } from "../../verify/step";

const FIT = [
  "import joblib, sklearn.tree",
  "joblib.dump(sklearn.tree.DecisionTreeClassifier().fit([[0], [1]], [3, 7]), '/tmp/model/model.joblib')",
].join("; ");

/** KServe's own scikit-learn server. It fits its model as it starts, so nothing but the image has to be fetched. */
function modelIn(name: string, namespace: string, runtime: Manifest): Manifest {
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
  needs: ["kserve"],
  logsIn: true,
  async run(context) {
    const { blueprint, direct, scratch, session, until } = context;
    const { gateway, profiles } = blueprint.enabled;
    if (gateway && !profiles) throw new Skipped("components.profiles is off.");
    const runtime = findObject(ownObjects(blueprint), "ClusterServingRuntime", "kserve-sklearnserver");
    if (!runtime) throw new Skipped("components.kserve.runtimes leaves out kserve-sklearnserver, whose image it runs.");
    const user = gateway && (await session());
    const [name, namespace] = [scratch.nameFor("model"), await scratch.own()];
    if (gateway) await scratch.create(policyIn(name, namespace));
    const { status } = await untilCondition(context, await scratch.create(modelIn(name, namespace, runtime)), "Ready");
    const browser = user ?? (await direct(namespace, `${name}-predictor`));
    const { host, pathname } = new URL(status.url);
    await until({ what: "the model to predict", pods: name }, async () => {
      const path = `${pathname.replace(/\/$/, "")}/v1/models/${name}:predict`;
      const page = await browser.send(path, { headers: { host }, json: { instances: [[1], [0]] } });
      return isDeepStrictEqual(page.json?.predictions, [7, 3]) ? OK : notYet(page.summary);
    });
    return `A model was served, and predicted correctly${gateway ? " through the gateway" : ""}.`;
  },
};
