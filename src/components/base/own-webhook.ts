// A webhook whose program is the library's own, and is mounted into an image that has its interpreter.
import { type Manifest, podSpecOf, type PodTemplate, type V1Container, type V1MutatingWebhook } from "../../manifest";
import { INJECT } from "../../plan/injection";
import { confined, nodeProgram, programsOf } from "./programs";

export const OWN_WEBHOOK = { namespace: "kubeflow", port: 8443, folder: "/etc/webhook", tls: "/etc/webhook-tls" };

/** A host's own program may have the usual port. Firewalls let the API server reach the other too, for cert-manager. */
const portOf = ({ host }: Pick<OwnWebhook, "host">): number => (host ? 10250 : OWN_WEBHOOK.port);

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
  /** A workload whose pods get its container, as their last. It then has no Deployment of its own. */
  readonly host?: Manifest;
}

export interface NodeWebhook extends Omit<OwnWebhook, "container"> {
  /** The one of `files` that calls `serveWebhook` of runtime/webhook.cjs. */
  readonly main: string;
  readonly env: Readonly<Record<string, string>>;
}

export function nodeWebhookObjects({ main, env, files, ...webhook }: NodeWebhook): Manifest[] {
  const { folder, tls } = OWN_WEBHOOK;
  const container = nodeProgram(`${folder}/${main}`, { TLS_FOLDER: tls, ...env, PORT: String(portOf(webhook)) });
  return ownWebhookObjects({ ...webhook, container, files: { ...programsOf("base", "webhook.cjs"), ...files } });
}

/** The webhook with all that it needs. It takes its certificate from cert-manager. */
export function ownWebhookObjects(webhook: OwnWebhook): Manifest[] {
  const [{ name, configuration, entries, files, meshPort, host }, { namespace }] = [webhook, OWN_WEBHOOK];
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
    { name: "https", port: 443, targetPort: portOf(webhook) },
    ...(meshPort ? [{ name: "http", port: meshPort }] : []),
  ];
  const template = podOf(webhook);
  if (host) {
    const pod = podSpecOf(host);
    pod.containers.push(...template.spec.containers);
    pod.volumes = [...(pod.volumes ?? []), ...(template.spec.volumes ?? [])];
  }
  const selector = host?.spec.selector.matchLabels ?? { app: name };
  return [
    own("cert-manager.io/v1", "Issuer", { spec: { selfSigned: {} } }),
    own("cert-manager.io/v1", "Certificate", { spec: certificate }),
    own("v1", "ConfigMap", { data: { ...files } }),
    own("v1", "Service", { spec: { selector: { ...selector }, ports } }),
    ...(host ? [] : [own("apps/v1", "Deployment", { spec: { selector: { matchLabels: selector }, template } })]),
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

function podOf(webhook: OwnWebhook): PodTemplate {
  const [{ name, container, meshPort }, { folder, tls }, port] = [webhook, OWN_WEBHOOK, portOf(webhook)];
  const main = {
    name: "webhook",
    ports: [{ name: "https", containerPort: port }, ...(meshPort ? [{ name: "http", containerPort: meshPort }] : [])],
    readinessProbe: { tcpSocket: { port: meshPort ?? port }, periodSeconds: 2 },
    securityContext: confined(),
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
