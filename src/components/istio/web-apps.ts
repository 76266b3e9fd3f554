// The web apps of notebooks, volumes, TensorBoards and models are built on one Flask server.
import { findObject, type Manifest } from "../../manifest";
import { allowOnly, type Route } from "./routes";

const PORT = 5000;
const COMMON: Route[] = [
  "GET /",
  "GET /index.html",
  "GET /static/{**}",
  "GET /info",
  "GET /api/storageclasses",
  "GET /api/storageclasses/default",
];

/** Routes below `/api/namespaces/{namespace}`. Each asks RBAC about its caller in that namespace. */
export function inNamespace(...routes: Route[]): Route[] {
  return routes.map((route) => route.replace(" /", " /api/namespaces/{namespace}/") as Route);
}

/** Closes all but the server's own files and `routes`, and returns the objects to add. A fork may lack the app. */
export function allowWebApp(objects: readonly Manifest[], deployment: string, routes: readonly Route[]): Manifest[] {
  const app = findObject(objects, "Deployment", deployment);
  return app ? allowOnly(app, [{ port: PORT, routes: [...COMMON, ...routes] }]) : [];
}
