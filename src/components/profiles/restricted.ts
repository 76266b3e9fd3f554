// Runtimes and templates serve every profile, and the notebook form and several controllers have their pods built in. So
// what `restricted` asks for is added to each pod as it is made, and only in the profiles that have that level.
import { isPlaceholder, type Manifest } from "../../manifest";
import { DEFAULTS_WEBHOOK, ENFORCE, POD_DEFAULTS, RESTRICTED } from "../../transform/pod-security";
import { INJECT } from "../../plan/injection";
import { PROFILE_LABELS } from "./provides";
import type { ProfilesConfig } from "./settings";

export const DEFAULTER = "restricted-pod-defaults";
export const DEFAULTER_IMAGE = "docker.io/library/node:22.20.0-alpine";
const NAMESPACE = "kubeflow";
const PORT = 8443;

const SERVER = String.raw`"use strict";
const fs = require("node:fs");
const https = require("node:https");
const { json } = require("node:stream/consumers");

const DEFAULTS = ${JSON.stringify(POD_DEFAULTS)};
const { TLS_FOLDER, PORT } = process.env;

function patchFor(spec) {
  if (spec.os?.name === "windows") return [];
  const pod = spec.securityContext ?? {};
  const patch = [];
  let choseUser = false;
  for (const list of ["initContainers", "containers"]) {
    for (const [at, { securityContext: own = {} }] of (spec[list] ?? []).entries()) {
      const lacks = (field) => (own[field] ?? pod[field]) === undefined;
      const value = { ...own, capabilities: { ...DEFAULTS.container.capabilities, ...own.capabilities } };
      for (const [field, usual] of Object.entries(DEFAULTS.container)) if (lacks(field)) value[field] = usual;
      // A container that says that it is not root keeps the user of its image.
      if (lacks("runAsNonRoot") && lacks("runAsUser")) [value.runAsUser, choseUser] = [DEFAULTS.user, true];
      patch.push({ op: "add", path: ["/spec", list, at, "securityContext"].join("/"), value });
    }
  }
  if (choseUser) patch.push({ op: "add", path: "/spec/securityContext", value: { fsGroup: DEFAULTS.group, ...pod } });
  return patch;
}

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

/** A level that is not known yet may turn out to be `restricted`. */
export function hasRestricted(profiles: ProfilesConfig["profiles"] = []): boolean {
  return profiles.some(({ labels }) => labels?.[ENFORCE] === "restricted" || isPlaceholder(labels?.[ENFORCE]));
}

/** The webhook that fills in what a pod of a restricted profile leaves unset, with all that it needs. */
export function defaulterObjects(): Manifest[] {
  const own = (apiVersion: string, kind: string, rest: object): Manifest => ({
    apiVersion,
    kind,
    metadata: { name: DEFAULTER, namespace: NAMESPACE },
    ...rest,
  });
  const dnsNames = [`${DEFAULTER}.${NAMESPACE}.svc`];
  const issuerRef = { kind: "Issuer", name: DEFAULTER };
  return [
    own("cert-manager.io/v1", "Issuer", { spec: { selfSigned: {} } }),
    own("cert-manager.io/v1", "Certificate", {
      spec: { commonName: DEFAULTER, dnsNames, issuerRef, secretName: DEFAULTER },
    }),
    own("v1", "ConfigMap", { data: { "server.cjs": SERVER } }),
    own("v1", "Service", {
      spec: { selector: { app: DEFAULTER }, ports: [{ name: "https", port: 443, targetPort: PORT }] },
    }),
    own("apps/v1", "Deployment", { spec: { selector: { matchLabels: { app: DEFAULTER } }, template: serverPod() } }),
    configuration(),
  ];
}

function serverPod(): object {
  const container = {
    name: "webhook",
    image: DEFAULTER_IMAGE,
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
    { name: "program", configMap: { name: DEFAULTER } },
    { name: "tls", secret: { secretName: DEFAULTER } },
  ];
  return {
    metadata: { labels: { app: DEFAULTER, [INJECT]: "false" } },
    spec: { automountServiceAccountToken: false, containers: [container], volumes },
  };
}

function configuration(): Manifest {
  const webhook = {
    name: `${DEFAULTER}.kubeflow.org`,
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    // Pod Security is the guard. While this is down, a pod that complies by itself still starts, and no other does.
    failurePolicy: "Ignore",
    reinvocationPolicy: "IfNeeded",
    clientConfig: { service: { name: DEFAULTER, namespace: NAMESPACE, path: "/" } },
    namespaceSelector: { matchLabels: { ...PROFILE_LABELS, ...RESTRICTED } },
    rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
  };
  return {
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "MutatingWebhookConfiguration",
    metadata: {
      name: DEFAULTS_WEBHOOK,
      annotations: { "cert-manager.io/inject-ca-from": `${NAMESPACE}/${DEFAULTER}` },
    },
    webhooks: [webhook],
  };
}
