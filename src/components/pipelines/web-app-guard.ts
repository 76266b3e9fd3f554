import { type Manifest, setEnv } from "../../manifest";
import { firstContainer, guardNodeServer, mustFind, revoke } from "../base";

/** With `isKeyShared`, every profile can read the whole bucket anyway, so the app also serves what is in no profile's folder. */
export function guardWebApp(
  objects: readonly Manifest[],
  { isKeyShared, isSingleUser }: Record<"isKeyShared" | "isSingleUser", boolean>,
): Manifest {
  const app = firstContainer(objects, "ml-pipeline-ui");
  setEnv(app, "ALLOW_CUSTOM_VISUALIZATIONS", "false");
  if (isKeyShared) setEnv(app, "ARTIFACT_KEY_IS_SHARED", "true");
  if (isSingleUser) setEnv(app, "IS_SINGLE_USER", "true");
  // The app read a Secret only when a caller named it, and the script drops that parameter.
  revoke(objects, "ml-pipeline-ui", "secrets");
  return guardNodeServer(mustFind(objects, "Deployment", "ml-pipeline-ui"), "pipelines", "web-app.cjs");
}
