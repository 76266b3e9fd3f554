import { type Manifest, podSpecOf, setEnv } from "../../manifest";
import { guardNodeServer } from "../base";
import { SELF_SERVICE_HEADER } from "../profiles/provides";

/** Shows the dashboard's form to a user who has no profile, and returns the object to add. */
export function offerSelfService(server: Manifest): Manifest {
  const [app] = podSpecOf(server).containers;
  setEnv(app, "REGISTRATION_FLOW", "true");
  setEnv(app, "SELF_SERVICE_HEADER", SELF_SERVICE_HEADER);
  return guardNodeServer(server, "dashboard", "dashboard.cjs");
}
