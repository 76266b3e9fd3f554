import type { Manifest } from "../../manifest";
import { nodeWebhookObjects, type OwnWebhook, programsOf } from "../base";

interface PodWebhook extends Omit<OwnWebhook, "container" | "files"> {
  /** The file of `runtime` that gives the patch for a pod. */
  readonly program: string;
  readonly settings: object;
}

/** A webhook on the new pods of profiles. */
export function podWebhookObjects({ entries, program, settings, ...names }: PodWebhook): Manifest[] {
  return nodeWebhookObjects({
    ...names,
    main: "server.cjs",
    env: { PROGRAM: program, SETTINGS: JSON.stringify(settings) },
    files: programsOf("profiles", "server.cjs", program),
    entries: entries.map((entry) => ({
      rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
      ...entry,
    })),
  });
}
