// The server that the mesh's proxies ask about a model's callers, and that corrects the address which a model reports.
import { grant } from "../../edits/grants";
import type { Manifest } from "../../manifest";
import { openPorts } from "../../transform/network-policy";
import { policyOn } from "../istio/provides";
import { PROFILE_LABELS } from "../profiles/provides";
import { programOf } from "./runtime";

export const ACCESS = "kubeflow-model-access";
const NAMESPACE = "kubeflow";
const PORTS = { check: 8080, webhook: 9443 };
const [PROGRAM_FOLDER, TLS_FOLDER] = ["/etc/model-access", "/etc/model-access-tls"];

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
  /** The platform's address, if models are published there. */
  readonly url?: string;
}

function metadataOf(): Manifest["metadata"] {
  return { name: ACCESS, namespace: NAMESPACE };
}

/** `image` is any that has Python. */
export function accessServer(image: string, settings: AccessSettings): Manifest[] {
  const deployment = deploymentOf(image, settings);
  const ports = [
    { name: "http", port: PORTS.check, targetPort: PORTS.check },
    { name: "https", port: 443, targetPort: PORTS.webhook },
  ];
  const spec = { selector: { app: ACCESS }, ports };
  const service = { apiVersion: "v1", kind: "Service", metadata: metadataOf(), spec };
  const rights = [
    { apiGroups: [""], resources: ["namespaces"], verbs: ["get"] },
    { apiGroups: [""], resources: ["pods"], verbs: ["list"] },
    { apiGroups: ["authorization.k8s.io"], resources: ["subjectaccessreviews"], verbs: ["create"] },
  ];
  const fromAnyProxy = {
    from: [{ source: { principals: ["*"] } }],
    to: [{ operation: { ports: [`${PORTS.check}`] } }],
  };
  return [
    { apiVersion: "v1", kind: "ServiceAccount", metadata: metadataOf() },
    ...grant({ name: ACCESS }, rights, [{ kind: "ServiceAccount", name: ACCESS, namespace: NAMESPACE }]),
    { apiVersion: "v1", kind: "ConfigMap", metadata: metadataOf(), data: { "access.py": programOf("access.py") } },
    deployment,
    service,
    openPorts(ACCESS, service, Object.values(PORTS)),
    policyOn(deployment, ACCESS, "ALLOW", [fromAnyProxy]),
    ...addressWebhook(),
  ];
}

function deploymentOf(image: string, settings: AccessSettings): Manifest {
  const all = { ...settings, profileLabels: PROFILE_LABELS, bind: "0.0.0.0", ports: PORTS, tls: TLS_FOLDER };
  const container = {
    name: "access",
    image,
    command: ["sh", "-c", `exec python ${PROGRAM_FOLDER}/access.py`],
    env: [{ name: "SETTINGS", value: JSON.stringify(all) }],
    ports: Object.entries(PORTS).map(([name, containerPort]) => ({ name, containerPort })),
    readinessProbe: { tcpSocket: { port: PORTS.check }, periodSeconds: 2 },
    resources: { requests: { cpu: "50m", memory: "64Mi" }, limits: { memory: "512Mi" } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
    volumeMounts: [
      { name: "program", mountPath: PROGRAM_FOLDER, readOnly: true },
      { name: "tls", mountPath: TLS_FOLDER, readOnly: true },
    ],
  };
  const pod = {
    serviceAccountName: ACCESS,
    securityContext: { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } },
    containers: [container],
    volumes: [
      { name: "program", configMap: { name: ACCESS } },
      { name: "tls", secret: { secretName: ACCESS } },
    ],
  };
  const template = { metadata: { labels: { app: ACCESS, "sidecar.istio.io/inject": "true" } }, spec: pod };
  const spec = { selector: { matchLabels: { app: ACCESS } }, template };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: metadataOf(), spec };
}

/** KServe makes a model's URL and its routes from one domain, which therefore can have no port and cannot be `localhost`. */
function addressWebhook(): Manifest[] {
  const apiVersion = "cert-manager.io/v1";
  const certificate = {
    dnsNames: [`${ACCESS}.${NAMESPACE}.svc`],
    issuerRef: { kind: "Issuer", name: ACCESS },
    secretName: ACCESS,
  };
  const webhook = {
    name: "address.serving.kubeflow.org",
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    // KServe sends a status again when it is refused, and would not when the wrong address had been let through.
    failurePolicy: "Fail",
    clientConfig: { service: { name: ACCESS, namespace: NAMESPACE, port: 443 } },
    rules: [
      {
        apiGroups: ["serving.kserve.io"],
        apiVersions: ["v1beta1"],
        operations: ["UPDATE"],
        resources: ["inferenceservices/status"],
      },
    ],
  };
  return [
    { apiVersion, kind: "Issuer", metadata: metadataOf(), spec: { selfSigned: {} } },
    { apiVersion, kind: "Certificate", metadata: metadataOf(), spec: certificate },
    {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "MutatingWebhookConfiguration",
      metadata: { name: ACCESS, annotations: { "cert-manager.io/inject-ca-from": `${NAMESPACE}/${ACCESS}` } },
      webhooks: [webhook],
    },
  ];
}
