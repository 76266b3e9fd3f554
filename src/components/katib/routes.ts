// What is open on Katib's web app. docs/reference/routes.md gives the reasons.
import { findObject, type Manifest, podSpecOf } from "../../manifest";
import { confined, mustFind, nodeProgram, programsOf } from "../base";
import { allowOnly, declareHttp, type Route } from "../istio/provides";

const UI = "katib-ui";
const PORTS = { app: 8080, pages: 8081 };
const FOLDER = "/etc/pages";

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
  return [addPages(app), ...allowOnly(app, openings)];
}

/** The program runs beside the web app, and with its rights. Returns its ConfigMap. */
function addPages(app: Manifest): Manifest {
  const pod = podSpecOf(app);
  const metadata = { name: `${UI}-pages`, namespace: app.metadata.namespace };
  const settings = JSON.stringify({ port: PORTS.pages, home: metadata.namespace });
  pod.containers.push({
    name: "pages",
    ...nodeProgram(`${FOLDER}/pages.cjs`, { SETTINGS: settings }),
    ports: [{ name: "http-pages", containerPort: PORTS.pages }],
    readinessProbe: { tcpSocket: { port: PORTS.pages }, periodSeconds: 2 },
    securityContext: confined(),
    volumeMounts: [{ name: "pages", mountPath: FOLDER, readOnly: true }],
  });
  (pod.volumes ??= []).push({ name: "pages", configMap: { name: metadata.name } });
  const data = { ...programsOf("base", "guard.cjs", "kubernetes.cjs"), ...programsOf("katib", "pages.cjs") };
  return { apiVersion: "v1", kind: "ConfigMap", metadata, data };
}
