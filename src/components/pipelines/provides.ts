import { type EnabledComponents, settingsReader } from "../../blueprint/spec";
import type { PipelinesConfig } from "./settings";

/** The Secret in which each profile has its key to the object store. */
export const PROFILE_KEY = "mlpipeline-minio-artifact";

/** The namespace in which runs start, if they do not start in profiles. */
export function namespaceOfRuns(enabled: EnabledComponents): string | undefined {
  return settingsReader<PipelinesConfig>("pipelines")(enabled)?.withoutMesh && "kubeflow";
}
