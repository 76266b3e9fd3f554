// What is open on the web app. docs/reference/routes.md gives the reasons.
import { inNamespace, type Route } from "../istio/provides";

export const ROUTES: Route[] = [
  ...inNamespace(
    "GET /pvcs",
    "GET /poddefaults",
    "GET /tensorboards",
    "POST /tensorboards",
    "DELETE /tensorboards/{name}",
  ),
];
