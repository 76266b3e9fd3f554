import { never, notYet, OK } from "../../cluster/poll";
import { idOf, type Manifest } from "../../manifest";
import { imageToRun } from "../../verify/jobs";
import type { VerifyStep } from "../../verify/step";
import { programOf } from "../base";
import { EDITOR, skipUnlessGuarded } from "../profiles/provides";

const VERSION = "4.0.1";
const IMAGE = `docker.io/library/spark:${VERSION}`;
const FOLDER = "/opt/job";

/** The ConfigMap that holds the script, and the SparkApplication. */
export function shuffleJob(metadata: Manifest["metadata"], image = IMAGE): [Manifest, Manifest] {
  const securityContext = {
    runAsUser: 185,
    runAsNonRoot: true,
    allowPrivilegeEscalation: false,
    capabilities: { drop: ["ALL"] },
    seccompProfile: { type: "RuntimeDefault" },
  };
  const pod = { cores: 1, coreRequest: "100m", memory: "512m", securityContext };
  const spec = {
    type: "Python",
    mode: "cluster",
    image,
    sparkVersion: VERSION,
    mainApplicationFile: `local://${FOLDER}/shuffle.py`,
    volumes: [{ name: "job", configMap: { name: metadata.name } }],
    driver: { ...pod, serviceAccount: EDITOR, volumeMounts: [{ name: "job", mountPath: FOLDER }] },
    executor: { ...pod, instances: 2 },
  };
  return [
    {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata,
      data: { "shuffle.py": programOf("spark-operator", "shuffle.py") },
    },
    { apiVersion: "sparkoperator.k8s.io/v1beta2", kind: "SparkApplication", metadata, spec },
  ];
}

export const shuffle: VerifyStep = {
  name: "spark",
  // The driver makes its executors, which in a profile `default-editor` may do.
  needs: ["sparkOperator", "profiles"],
  images: [IMAGE],
  async run(context) {
    const { blueprint, cluster, scratch, until } = context;
    skipUnlessGuarded(context);
    const metadata = { name: scratch.nameFor("spark"), namespace: await scratch.own() };
    const [script, job] = shuffleJob(metadata, imageToRun(blueprint, IMAGE));
    for (const object of [script, job]) await scratch.create(object);
    await until({ what: `${idOf(job)} to complete`, pods: metadata.name }, async () => {
      const live = await cluster.get(job);
      if (!live) return never("it has been deleted");
      const { state, errorMessage } = live.status?.applicationState ?? {};
      if (state === "COMPLETED") return OK;
      if (["FAILED", "SUBMISSION_FAILED"].includes(state)) return never(`it failed: ${errorMessage}`);
      return notYet(state ? `its state is ${state}` : "the operator has not submitted it");
    });
    return "A SparkApplication shuffled data between its two executors, and completed.";
  },
};
