import { core } from "../../cluster/cluster";
import { never, notYet, OK } from "../../cluster/poll";
import type { Kind } from "../../manifest";
import { shellPod } from "../../verify/jobs";
import type { VerifyContext, VerifyStep } from "../../verify/step";
import { limitOn } from "./detours";

/** An object that a user may make, and by what it is called, each change that must have it refused. */
interface Try {
  readonly policy: string;
  readonly allowed: Kind & { readonly spec: object };
  readonly refused: Record<string, { spec?: object; annotations?: Record<string, string> }>;
}

function triesIn({ blueprint }: VerifyContext, namespace: string): Try[] {
  const { spec: pod } = shellPod(blueprint, "main", "true");
  const http = {
    paths: [{ path: "/", pathType: "Prefix", backend: { service: { name: "a", port: { number: 80 } } } }],
  };
  const viewer = {
    policy: limitOn("viewers"),
    allowed: {
      apiVersion: "kubeflow.org/v1alpha1",
      kind: "PVCViewer",
      spec: { pvc: "a", rwoScheduling: false, networking: { basePrefix: "/pvcviewers", targetPort: 8080 } },
    },
    refused: { "a volume viewer under a notebook's path": { spec: { networking: { basePrefix: "/notebook/other" } } } },
  };
  const job = { type: "Python", sparkVersion: "4.0.0", mainApplicationFile: "local:///a.py", driver: {}, executor: {} };
  const spark = {
    policy: limitOn("spark"),
    allowed: { apiVersion: "sparkoperator.k8s.io/v1beta2", kind: "SparkApplication", spec: job },
    refused: {
      "a Spark driver in another namespace": { spec: { sparkConf: { "spark.kubernetes.namespace": "other" } } },
      "a Spark driver in the operator's pod": { spec: { mode: "client" } },
    },
  };
  const trial = {
    policy: limitOn("trials"),
    allowed: {
      apiVersion: "kubeflow.org/v1beta1",
      kind: "Trial",
      spec: { runSpec: { apiVersion: "batch/v1", kind: "Job" } },
    },
    refused: { "a trial that makes a PersistentVolume": { spec: { runSpec: core("PersistentVolume") } } },
  };
  return [
    {
      policy: limitOn("services"),
      allowed: { ...core("Service"), spec: { ports: [{ port: 80 }] } },
      refused: {
        "an ExternalName Service": { spec: { type: "ExternalName", externalName: "verify.invalid" } },
        "a Service with externalIPs": { spec: { externalIPs: ["192.0.2.1"] } },
      },
    },
    {
      policy: limitOn("ingresses"),
      allowed: {
        apiVersion: "networking.k8s.io/v1",
        kind: "Ingress",
        spec: { rules: [{ host: `a-${namespace}.verify.invalid`, http }] },
      },
      refused: {
        "an Ingress that adds a server to the gateway": {
          spec: { ingressClassName: "istio", tls: [{ secretName: "a" }] },
        },
        "an Ingress that names another address": {
          annotations: { "nginx.ingress.kubernetes.io/mirror-target": "http://verify.invalid" },
        },
      },
    },
    {
      policy: limitOn("priorities"),
      allowed: { ...core("Pod"), spec: pod },
      refused: { "a pod with the system's priority": { spec: { priorityClassName: "system-cluster-critical" } } },
    },
    ...(blueprint.enabled.volumes ? [viewer] : []),
    ...(blueprint.enabled.katib ? [trial] : []),
    ...(blueprint.enabled.sparkOperator ? [spark] : []),
  ];
}

export const detours: VerifyStep = {
  name: "detours",
  needs: ["profiles"],
  async run(context) {
    const { scratch, until } = context;
    const namespace = await scratch.other();
    const tries = triesIn(context, namespace);
    for (const { policy, allowed, refused } of tries) {
      const refusalOf = ({ spec, annotations }: Try["refused"][string] = {}): Promise<string | undefined> =>
        scratch.refusalOf({
          ...allowed,
          metadata: { name: "verify-detour", namespace, annotations },
          spec: { ...allowed.spec, ...spec },
        });
      await until({ what: `an editor's ordinary ${allowed.kind} to be accepted` }, async () => {
        const refusal = await refusalOf();
        return refusal ? (/impersonate/.test(refusal) ? never : notYet)(refusal) : OK;
      });
      for (const [what, change] of Object.entries(refused)) {
        // Any refusal will do, since a cluster may have a wall of its own in front of ours.
        if (!(await refusalOf(change))) throw new Error(`The policy ${policy} did not refuse ${what}.`);
      }
    }
    return `An editor was refused ${tries.flatMap(({ refused }) => Object.keys(refused)).join(", ")}.`;
  },
};
