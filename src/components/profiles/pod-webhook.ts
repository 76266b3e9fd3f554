import type { Manifest } from "../../manifest";
import { OWN_WEBHOOK, type OwnWebhook, ownWebhookObjects, programOf } from "../base";

export const WEBHOOK_IMAGE = "docker.io/library/node:22.20.0-alpine";

/** A webhook on the new pods of profiles. Its `files` must hold the `patch.cjs` that runtime/server.cjs loads. */
export function podWebhookObjects({ entries, files, ...names }: Omit<OwnWebhook, "container">): Manifest[] {
  const container = {
    image: WEBHOOK_IMAGE,
    command: ["node", `${OWN_WEBHOOK.folder}/server.cjs`],
    env: [
      { name: "TLS_FOLDER", value: OWN_WEBHOOK.tls },
      { name: "PORT", value: String(OWN_WEBHOOK.port) },
      { name: "POD_IP", valueFrom: { fieldRef: { fieldPath: "status.podIP" } } },
    ],
    resources: { requests: { cpu: "10m", memory: "64Mi" } },
  };
  return ownWebhookObjects({
    ...names,
    container,
    files: { ...files, "server.cjs": programOf("profiles", "server.cjs") },
    entries: entries.map((entry) => ({
      rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
      ...entry,
    })),
  });
}
