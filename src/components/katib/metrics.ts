// Keeps each team's metrics from the others. runtime/metrics.cjs says how.
import { grant } from "../../edits/grants";
import { findObject, type Manifest, podSpecOf } from "../../manifest";
import { accountOf } from "../../plan/access";
import { INJECT } from "../../plan/injection";
import { mustFind, nodeWebhookObjects, programsOf } from "../base";

const MANAGER = "katib-db-manager";
const GUARD = "katib-metrics-guard";
export const NAMESPACE_LABEL = "pulumi-kubeflow/namespace";
export const MANAGER_PORT = 6789;
/** Only the guard, which shares its pod, can reach the manager here. */
const BEHIND = "127.0.0.1:6790";

/** Returns the objects to add. */
export function guardMetrics(objects: readonly Manifest[]): Manifest[] {
  const manager = mustFind(objects, "Deployment", MANAGER);
  const pod = podSpecOf(manager);
  const [server] = pod.containers;
  server.args = [...(server.args ?? []), `--listen-address=${BEHIND}`];
  const ports = server.ports ?? [{ containerPort: MANAGER_PORT }];
  delete server.ports;
  // The guard knows a caller by its address, which a sidecar would hide.
  manager.spec.template.metadata.labels[INJECT] = "false";

  const account = { name: pod.serviceAccountName ?? MANAGER, namespace: manager.metadata.namespace };
  const accounts = pod.serviceAccountName ? [] : [{ apiVersion: "v1", kind: "ServiceAccount", metadata: account }];
  pod.serviceAccountName = account.name;
  const rights = [
    { apiGroups: [""], resources: ["pods"], verbs: ["list"] },
    { apiGroups: ["kubeflow.org"], resources: ["trials"], verbs: ["list"] },
  ];
  const trusted = [mustFind(objects, "Deployment", "katib-controller"), findObject(objects, "Deployment", "katib-ui")]
    .filter((each) => each !== undefined)
    .map((each) => `${each.metadata.namespace}/${accountOf(each)}`);
  const labelOf = (object: string): string => `${object}.metadata.?labels[?'${NAMESPACE_LABEL}'].orValue('')`;
  const [operations, resources] = [
    ["CREATE", "UPDATE"],
    ["experiments", "trials"],
  ];
  const apart = {
    name: "names.trial.katib.kubeflow.org",
    failurePolicy: "Fail",
    rules: [{ apiGroups: ["kubeflow.org"], apiVersions: ["v1beta1"], operations, resources }],
    // An experiment from before the label would lose sight of its trials if any change gave it one.
    matchConditions: [
      {
        name: "is-new-or-relabelled",
        expression: `oldObject == null || ${labelOf("object")} != ${labelOf("oldObject")}`,
      },
    ],
  };
  const webhook = nodeWebhookObjects({
    name: GUARD,
    configuration: GUARD,
    entries: [apart],
    host: manager,
    main: "metrics.cjs",
    files: { ...programsOf("base", "guard.cjs", "kubernetes.cjs"), ...programsOf("katib", "metrics.cjs") },
    env: {
      SETTINGS: JSON.stringify({ port: MANAGER_PORT, manager: `http://${BEHIND}`, trusted, label: NAMESPACE_LABEL }),
    },
  });
  pod.containers.at(-1)?.ports?.push(...ports);
  return [...accounts, ...grant({ name: GUARD }, rights, [{ kind: "ServiceAccount", ...account }]), ...webhook];
}
