import type { Manifest, V1MutatingWebhook } from "../../manifest";
import { INJECT } from "../../plan/injection";
import { POD_DEFAULTS } from "../../transform/pod-security";

export const WEBHOOK_IMAGE = "docker.io/library/node:22.20.0-alpine";
const NAMESPACE = "kubeflow";
const PORT = 8443;

export interface PodWebhook {
  /** The name of its Deployment, and of what that needs. */
  readonly name: string;
  /** The name of its configuration, which decides when the API server calls it. */
  readonly configuration: string;
  /** JavaScript that defines `patchFor(spec)`, which returns a JSON patch for a pod. */
  readonly program: string;
  /** Which pods it is called for, and what becomes of them while it is down. */
  readonly entries: readonly Omit<V1MutatingWebhook, "admissionReviewVersions" | "sideEffects" | "clientConfig">[];
}

const serverOf = (program: string): string => String.raw`"use strict";
const fs = require("node:fs");
const https = require("node:https");
const { json } = require("node:stream/consumers");

const { TLS_FOLDER, PORT } = process.env;

${program}
async function review(request) {
  const { apiVersion, kind, request: { uid, object } } = await json(request);
  const patch = Buffer.from(JSON.stringify(patchFor(object.spec))).toString("base64");
  return JSON.stringify({ apiVersion, kind, response: { uid, allowed: true, patchType: "JSONPatch", patch } });
}

// The kubelet replaces both files at once, by the link to their folder.
function certificate() {
  const cert = fs.realpathSync(TLS_FOLDER + "/tls.crt");
  return { cert: fs.readFileSync(cert), key: fs.readFileSync(cert.replace(/crt$/, "key")) };
}

const server = https.createServer(certificate(), (request, response) =>
  review(request).then(
    (answer) => response.writeHead(200, { "content-type": "application/json" }).end(answer),
    () => response.writeHead(400).end("This is not the review of a pod."),
  ),
);
// Each connection gets the present certificate, so a renewal needs no restart.
server.prependListener("connection", () => {
  try {
    server.setSecureContext(certificate());
  } catch (error) {
    console.error("Keeping the last certificate:", error.message);
  }
});
server.listen(Number(PORT), process.env.POD_IP, () => console.log("Listening on port", server.address().port));
// The API server may still send pods here while it learns that this one is going.
process.on("SIGTERM", () => setTimeout(() => process.exit(), 5000));
`;

/** A webhook on the new pods of profiles, with all that it needs. It takes its certificate from cert-manager. */
export function podWebhookObjects(webhook: PodWebhook): Manifest[] {
  const { name, program } = webhook;
  const own = (apiVersion: string, kind: string, rest: object): Manifest => ({
    apiVersion,
    kind,
    metadata: { name, namespace: NAMESPACE },
    ...rest,
  });
  const dnsNames = [`${name}.${NAMESPACE}.svc`];
  const issuerRef = { kind: "Issuer", name };
  return [
    own("cert-manager.io/v1", "Issuer", { spec: { selfSigned: {} } }),
    own("cert-manager.io/v1", "Certificate", {
      spec: { commonName: name, dnsNames, issuerRef, secretName: name },
    }),
    own("v1", "ConfigMap", { data: { "server.cjs": serverOf(program) } }),
    own("v1", "Service", {
      spec: { selector: { app: name }, ports: [{ name: "https", port: 443, targetPort: PORT }] },
    }),
    own("apps/v1", "Deployment", { spec: { selector: { matchLabels: { app: name } }, template: serverPod(name) } }),
    configurationOf(webhook),
  ];
}

function serverPod(name: string): object {
  const container = {
    name: "webhook",
    image: WEBHOOK_IMAGE,
    command: ["node", "/etc/webhook/server.cjs"],
    env: [
      { name: "TLS_FOLDER", value: "/etc/webhook-tls" },
      { name: "PORT", value: String(PORT) },
      { name: "POD_IP", valueFrom: { fieldRef: { fieldPath: "status.podIP" } } },
    ],
    ports: [{ name: "https", containerPort: PORT }],
    readinessProbe: { tcpSocket: { port: PORT }, periodSeconds: 5 },
    resources: { requests: { cpu: "10m", memory: "64Mi" } },
    securityContext: {
      ...structuredClone(POD_DEFAULTS.container),
      runAsUser: POD_DEFAULTS.user,
      readOnlyRootFilesystem: true,
    },
    volumeMounts: [
      { name: "program", mountPath: "/etc/webhook", readOnly: true },
      { name: "tls", mountPath: "/etc/webhook-tls", readOnly: true },
    ],
  };
  const volumes = [
    { name: "program", configMap: { name } },
    { name: "tls", secret: { secretName: name } },
  ];
  return {
    metadata: { labels: { app: name, [INJECT]: "false" } },
    spec: { automountServiceAccountToken: false, containers: [container], volumes },
  };
}

function configurationOf({ name, configuration, entries }: PodWebhook): Manifest {
  const webhooks = entries.map((entry) => ({
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    clientConfig: { service: { name, namespace: NAMESPACE, path: "/" } },
    rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
    ...entry,
  }));
  return {
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "MutatingWebhookConfiguration",
    metadata: { name: configuration, annotations: { "cert-manager.io/inject-ca-from": `${NAMESPACE}/${name}` } },
    webhooks,
  };
}
