// What is open on Katib's web app. docs/reference/routes.md gives the reasons.
import { findObject, type Manifest } from "../../manifest";
import { addNodeProgram, mustFind, programsOf } from "../base";
import { allowOnly, declareHttp, type Route } from "../istio/provides";

const UI = "katib-ui";
const PORTS = { app: 8080, pages: 8081 };

const READS = ["experiments", "experiment", "trial", "suggestion", "hp_job_info", "hp_job_trial_info", "trial_logs"];
const APP: Route[] = [
  "GET /katib/",
  "GET /katib/new",
  "GET /katib/experiment/{**}",
  "GET /katib/static/{**}",
  ...READS.map((what): Route => `GET /katib/fetch_${what}/`),
  "POST /katib/create_experiment/",
];
/** runtime/pages.cjs answers these. */
const PAGES: Route[] = ["DELETE /katib/delete_experiment/", "GET /katib/fetch_trial_templates/"];

/** Returns the objects to add. */
export function listRoutes(objects: readonly Manifest[]): Manifest[] {
  const app = findObject(objects, "Deployment", UI);
  if (!app) return [];
  const service = mustFind(objects, "Service", UI);
  service.spec.ports.push({ name: "http-pages", port: PORTS.pages });
  declareHttp(service);
  const { http } = mustFind(objects, "VirtualService", UI).spec;
  const destination = { host: http[0].route[0].destination.host, port: { number: PORTS.pages } };
  http.unshift({ match: PAGES.map((route) => ({ uri: { exact: route.split(" ")[1] } })), route: [{ destination }] });
  const openings = [
    { port: PORTS.app, routes: APP },
    { port: PORTS.pages, routes: PAGES },
  ];
  const pages = addNodeProgram(app, {
    name: "pages",
    port: { name: "http-pages", containerPort: PORTS.pages },
    files: programsOf("katib", "pages.cjs"),
    settings: { port: PORTS.pages, home: app.metadata.namespace },
  });
  return [pages, ...allowOnly(app, openings)];
}
