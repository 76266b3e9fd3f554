// What is open on the web app. docs/reference/routes.md gives the reasons.
import { inNamespace, type Route } from "../istio/provides";

export const ROUTES: Route[] = [
  "GET /new",
  "GET /notebook/details/{namespace}/{name}",
  "GET /api/config",
  "GET /api/gpus",
  ...inNamespace(
    "GET /pvcs",
    "GET /poddefaults",
    "GET /notebooks",
    "POST /notebooks",
    "GET /notebooks/{name}",
    "PATCH /notebooks/{name}",
    "DELETE /notebooks/{name}",
    "GET /notebooks/{name}/events",
    "GET /notebooks/{name}/pod",
    "GET /notebooks/{name}/pod/{pod}/logs",
  ),
];
