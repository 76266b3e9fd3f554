import { isDeepStrictEqual } from "node:util";
import { ownObjects } from "../../blueprint/blueprint";
import { never, notYet, OK } from "../../cluster/poll";
import { findObject, type Manifest } from "../../manifest";
import type { Browser } from "../../verify/browser";
import { messageFrom } from "../../verify/calls";
import { untilCondition } from "../../verify/jobs";
import { Skipped, type VerifyContext, type VerifyStep } from "../../verify/step";
import { programOf } from "../base";
import { modelsUrlOf } from "./address";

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

const [QUESTION, ANSWER] = [{ instances: [[1], [0]] }, [7, 3]];

function predictionAt(url: string, name: string): URL {
  return new URL(`${url.replace(/\/$/, "")}/v1/models/${name}:predict`);
}

/** How long a refusal is put down to the dashboard, whose route takes each path that has none of its own yet. */
const UNROUTED_MS = 60_000;

/** Only the moment until the route has reached the proxies is waited out. A front of the user's may answer 503 in it. */
async function predictAt({ blueprint, until }: VerifyContext, browser: Browser, url: URL, name: string): Promise<void> {
  const began = Date.now();
  await until({ what: "the model to predict", pods: name }, async () => {
    const page = await browser.send(url.pathname, { headers: { host: url.host }, json: QUESTION });
    if (isDeepStrictEqual(page.json?.predictions, ANSWER)) return OK;
    const isUnrouted =
      page.status === 403 && page.text.includes("RBAC: access denied") && Date.now() - began < UNROUTED_MS;
    const isEarly = isUnrouted || page.status === 404 || (page.status === 503 && !blueprint.enabled.gateway);
    return (isEarly ? notYet : never)(page.summary);
  });
}

/** Both pods claim to be the user, which must neither be needed nor be of any use. */
async function predictFromPods(context: VerifyContext, url: URL, name: string, image: string): Promise<void> {
  const { scratch, user } = context;
  const args = [programOf("kserve", "ask_model.py"), url.href, JSON.stringify(QUESTION), user];
  const [own, other] = await Promise.all(
    [await scratch.own(), await scratch.other()].map(async (namespace) => {
      const place = { name: `${name}-caller`, namespace, hasSidecar: true, image };
      const script = 'exec python -c "$0" "$@"';
      return (await messageFrom(context, place, "to be answered by the model", script, args)).trim();
    }),
  );
  if (!own.replace(/\s/g, "").includes(JSON.stringify({ predictions: ANSWER })))
    throw new Error(`A pod of the model's own profile got no prediction: ${url.href} answered ${own}`);
  if (!other.startsWith("403"))
    throw new Error(`A pod of another profile was not refused: ${url.href} answered ${other}`);
}

export const model: VerifyStep = {
  name: "model",
  needs: ["kserve"],
  logsIn: true,
  async run(context) {
    const { blueprint, direct, scratch, session } = context;
    const { enabled } = blueprint;
    if (enabled.gateway && !enabled.profiles) throw new Skipped("components.profiles is off.");
    const runtime = findObject(ownObjects(blueprint), "ClusterServingRuntime", "kserve-sklearnserver");
    if (!runtime) throw new Skipped("components.kserve.runtimes leaves out kserve-sklearnserver, whose image it runs.");
    const platform = enabled.gateway ? modelsUrlOf(enabled) : undefined;
    const user = platform ? await session() : undefined;
    const [name, namespace] = [scratch.nameFor("model"), await scratch.own()];
    const { status } = await untilCondition(context, await scratch.create(modelIn(name, namespace, runtime)), "Ready");
    const url = predictionAt(status.url, name);
    if (!enabled.gateway) {
      await predictAt(context, await direct(namespace, `${name}-predictor`), url, name);
      return "A model was served, and predicted correctly.";
    }
    if (platform && url.origin !== new URL(platform).origin)
      throw new Error(`The model reports the address ${status.url}, but the platform is at ${platform}.`);
    if (user) await predictAt(context, user, url, name);
    await predictFromPods(context, predictionAt(status.address.url, name), name, runtime.spec.containers[0].image);
    return `A model predicted correctly ${user ? "through the gateway and " : ""}for a pod of its profile, and refused another profile's.`;
  },
};
