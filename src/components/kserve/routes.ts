// What is open on the web app. docs/reference/routes.md gives the reasons.
import type { Manifest } from "../../manifest";
import { allowWebApp, inNamespace, type Route } from "../istio/provides";

const EDITED = ["inferenceservices", "inferencegraphs"];
const SHOWN = ["knativeServices", "configurations", "revisions", "routes", "deployments", "services", "hpas"];
const CONTAINERS = "inferenceservices/{name}/components/{component}/pods/containers";

const ROUTES: Route[] = [
  ...["new", "new-graph", "inference-graphs"].map((page): Route => `GET /${page}`),
  ...["details", "edit-graph", "graph-details"].map((page): Route => `GET /${page}/{namespace}/{name}`),
  "GET /api/config",
  ...EDITED.flatMap((kind) =>
    inNamespace(
      `GET /${kind}`,
      `POST /${kind}`,
      `GET /${kind}/{name}`,
      `PUT /${kind}/{name}`,
      `DELETE /${kind}/{name}`,
      `GET /${kind}/{name}/events`,
    ),
  ),
  ...SHOWN.flatMap((kind) => inNamespace(`GET /${kind}/{name}`)),
  ...inNamespace(
    `GET /${CONTAINERS}`,
    `GET /${CONTAINERS}/{container}/logs`,
    "GET /inferenceservices/{name}/standard/{component}",
    "GET /inferenceservices/{name}/modelmesh/{component}",
    "POST /kserve-resources",
  ),
];

export function listRoutes(objects: readonly Manifest[]): Manifest[] {
  return allowWebApp(objects, "kserve-models-web-app", ROUTES);
}
