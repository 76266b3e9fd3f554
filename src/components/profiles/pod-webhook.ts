import type { Manifest } from "../../manifest";
import { NODE_IMAGE, OWN_WEBHOOK, type OwnWebhook, ownWebhookObjects, programsOf } from "../base";

interface PodWebhook extends Omit<OwnWebhook, "container" | "files"> {
  /** The file of `runtime` that gives the patch for a pod. */
  readonly program: string;
  readonly settings: object;
}

/** A webhook on the new pods of profiles. */
export function podWebhookObjects({ entries, program, settings, ...names }: PodWebhook): Manifest[] {
  const container = {
    image: NODE_IMAGE,
    command: ["node", `${OWN_WEBHOOK.folder}/server.cjs`],
    env: [
      { name: "TLS_FOLDER", value: OWN_WEBHOOK.tls },
      { name: "PROGRAM", value: program },
      { name: "SETTINGS", value: JSON.stringify(settings) },
      { name: "PORT", value: String(OWN_WEBHOOK.port) },
      { name: "POD_IP", valueFrom: { fieldRef: { fieldPath: "status.podIP" } } },
    ],
    resources: { requests: { cpu: "10m", memory: "64Mi" } },
  };
  return ownWebhookObjects({
    ...names,
    container,
    files: programsOf("profiles", "server.cjs", program),
    entries: entries.map((entry) => ({
      rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
      ...entry,
    })),
  });
}
