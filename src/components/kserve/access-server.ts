// The server that the mesh's proxies ask about a model's callers, and that corrects the address which a model reports.
import { grant } from "../../edits/grants";
import type { Manifest } from "../../manifest";
import { openPorts } from "../../transform/network-policy";
import { mustFind, OWN_WEBHOOK, ownWebhookObjects, programsOf } from "../base";
import { policyOn } from "../istio/provides";
import { NO_MEMBER, PROFILE_LABELS } from "../profiles/provides";

export const ACCESS = "kubeflow-model-access";
const NAMESPACE = OWN_WEBHOOK.namespace;
const PORTS = { check: 8080, webhook: OWN_WEBHOOK.port };

/** Envoy's name for the server. */
export const ACCESS_CLUSTER = `outbound|${PORTS.check}||${ACCESS}.${NAMESPACE}.svc.cluster.local`;

/** A service account's namespace and name. */
export type Account = readonly [string | undefined, string];

export interface AccessSettings {
  /** The only caller that may name a user. */
  readonly gateway: Account;
  /** Knative's proxies, which pass on who called them. */
  readonly relays: readonly Account[];
  /** Knative's namespace, from which its probes come. */
  readonly knative?: string;
  /** By mode, how the addresses of published models start. */
  readonly prefixes: object;
}

/** `image` is any that has Python. */
export function accessServer(image: string, settings: AccessSettings): Manifest[] {
  const all = {
    ...settings,
    profileLabels: PROFILE_LABELS,
    noMember: NO_MEMBER,
    bind: "0.0.0.0",
    ports: PORTS,
    tls: OWN_WEBHOOK.tls,
  };
  const container = {
    image,
    command: ["sh", "-c", `exec python ${OWN_WEBHOOK.folder}/access.py`],
    env: [{ name: "SETTINGS", value: JSON.stringify(all) }],
    resources: { requests: { cpu: "50m", memory: "64Mi" }, limits: { memory: "512Mi" } },
  };
  // KServe makes a model's URL and its routes from one domain, which therefore can have no port and cannot be `localhost`.
  const correctsAddress = {
    name: "address.serving.kubeflow.org",
    // KServe sends a status again when it is refused, and would not when the wrong address had been let through.
    failurePolicy: "Fail",
    rules: [
      {
        apiGroups: ["serving.kserve.io"],
        apiVersions: ["v1beta1"],
        operations: ["UPDATE"],
        resources: ["inferenceservices/status"],
      },
    ],
  };
  const server = ownWebhookObjects({
    name: ACCESS,
    configuration: ACCESS,
    entries: [correctsAddress],
    files: { ...programsOf("base", "callers.py"), ...programsOf("kserve", "access.py") },
    container,
    meshPort: PORTS.check,
  });
  const account = { name: ACCESS, namespace: NAMESPACE };
  const rights = [
    { apiGroups: [""], resources: ["namespaces"], verbs: ["get"] },
    { apiGroups: [""], resources: ["pods"], verbs: ["list"] },
    { apiGroups: ["rbac.authorization.k8s.io"], resources: ["rolebindings"], verbs: ["list"] },
    { apiGroups: ["authorization.k8s.io"], resources: ["subjectaccessreviews"], verbs: ["create"] },
  ];
  const fromAnyProxy = {
    from: [{ source: { principals: ["*"] } }],
    to: [{ operation: { ports: [`${PORTS.check}`] } }],
  };
  return [
    ...server,
    { apiVersion: "v1", kind: "ServiceAccount", metadata: account },
    ...grant({ name: ACCESS }, rights, [{ kind: "ServiceAccount", ...account }]),
    openPorts(ACCESS, mustFind(server, "Service", ACCESS), Object.values(PORTS)),
    policyOn(mustFind(server, "Deployment", ACCESS), ACCESS, "ALLOW", [fromAnyProxy]),
  ];
}
