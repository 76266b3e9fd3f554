// What is open on the web app and the webhook. docs/reference/routes.md gives the reasons.
import type { Manifest } from "../../manifest";
import { byFlag } from "../base";
import { allowWebApp, inNamespace, type Route } from "../istio/provides";
import { type GatedWebhook, gateWebhook } from "../profiles/provides";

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

/** It answers with the names of a namespace's storage Secrets, and the addresses of its stores. */
const WEBHOOK: GatedWebhook = {
  deployment: "kserve-controller-manager",
  service: ["kserve-webhook-server-service", 443],
  port: 9443,
  listenOn: byFlag("--webhook-port"),
};

export function listRoutes(objects: readonly Manifest[]): Manifest[] {
  return [...allowWebApp(objects, "kserve-models-web-app", ROUTES), ...gateWebhook(objects, WEBHOOK)];
}
