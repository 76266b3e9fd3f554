// A webhook whose program is the library's own, and is mounted into an image that has its interpreter.
import type { Manifest, V1Container, V1MutatingWebhook } from "../../manifest";
import { INJECT } from "../../plan/injection";
import { POD_DEFAULTS } from "../../transform/pod-security";

export const OWN_WEBHOOK = { namespace: "kubeflow", port: 8443, folder: "/etc/webhook", tls: "/etc/webhook-tls" };

export interface OwnWebhook {
  /** The name of its Deployment, and of what that needs. */
  readonly name: string;
  /** The name of its configuration, which decides when the API server calls it. */
  readonly configuration: string;
  readonly entries: readonly Omit<V1MutatingWebhook, "admissionReviewVersions" | "sideEffects" | "clientConfig">[];
  readonly files: Readonly<Record<string, string>>;
  readonly container: Partial<V1Container>;
  /** A port on which it also serves the mesh. It then has a sidecar, and runs as the account of its name. */
  readonly meshPort?: number;
}

/** The webhook with all that it needs. It takes its certificate from cert-manager. */
export function ownWebhookObjects(webhook: OwnWebhook): Manifest[] {
  const [{ name, configuration, entries, files, meshPort }, { namespace, port }] = [webhook, OWN_WEBHOOK];
  const own = (apiVersion: string, kind: string, rest: object): Manifest => ({
    apiVersion,
    kind,
    metadata: { name, namespace },
    ...rest,
  });
  const certificate = {
    commonName: name,
    dnsNames: [`${name}.${namespace}.svc`],
    issuerRef: { kind: "Issuer", name },
    secretName: name,
  };
  const ports = [
    { name: "https", port: 443, targetPort: port },
    ...(meshPort ? [{ name: "http", port: meshPort }] : []),
  ];
  return [
    own("cert-manager.io/v1", "Issuer", { spec: { selfSigned: {} } }),
    own("cert-manager.io/v1", "Certificate", { spec: certificate }),
    own("v1", "ConfigMap", { data: { ...files } }),
    own("v1", "Service", { spec: { selector: { app: name }, ports } }),
    own("apps/v1", "Deployment", { spec: { selector: { matchLabels: { app: name } }, template: podOf(webhook) } }),
    {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "MutatingWebhookConfiguration",
      metadata: { name: configuration, annotations: { "cert-manager.io/inject-ca-from": `${namespace}/${name}` } },
      webhooks: entries.map((entry) => ({
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        clientConfig: { service: { name, namespace, path: "/" } },
        ...entry,
      })),
    },
  ];
}

function podOf({ name, container, meshPort }: OwnWebhook): object {
  const { port, folder, tls } = OWN_WEBHOOK;
  const main = {
    name: "webhook",
    ports: [{ name: "https", containerPort: port }, ...(meshPort ? [{ name: "http", containerPort: meshPort }] : [])],
    readinessProbe: { tcpSocket: { port: meshPort ?? port }, periodSeconds: 2 },
    securityContext: {
      ...structuredClone(POD_DEFAULTS.container),
      runAsUser: POD_DEFAULTS.user,
      readOnlyRootFilesystem: true,
    },
    volumeMounts: [
      { name: "program", mountPath: folder, readOnly: true },
      { name: "tls", mountPath: tls, readOnly: true },
    ],
    ...container,
  };
  const volumes = [
    { name: "program", configMap: { name } },
    { name: "tls", secret: { secretName: name } },
  ];
  const account = meshPort ? { serviceAccountName: name } : { automountServiceAccountToken: false };
  return {
    metadata: { labels: { app: name, [INJECT]: String(Boolean(meshPort)) } },
    spec: { ...account, containers: [main], volumes },
  };
}
