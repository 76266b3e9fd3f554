// What is open on the web app. docs/reference/routes.md gives the reasons.
import { inNamespace, type Route } from "../istio/provides";

export const ROUTES: Route[] = [
  "GET /volume/details/{namespace}/{name}",
  ...inNamespace(
    "GET /pvcs",
    "POST /pvcs",
    "GET /pvcs/{name}",
    "DELETE /pvcs/{name}",
    "GET /pvcs/{name}/pods",
    "GET /pvcs/{name}/events",
    "POST /viewers",
    "DELETE /viewers/{name}",
  ),
];
