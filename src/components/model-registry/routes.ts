// What is open on the web app, and whom it may call. docs/reference/routes.md gives the reasons.
import { findObject, type Manifest, podSpecOf, unique } from "../../manifest";
import { addNodeProgram, byFlag, programsOf, vacatePort } from "../base";
import { allowOnly, type Route } from "../istio/provides";

const PORT = 8080;

/** Each asks RBAC whether its caller may read the registry's Service, in the namespace that the query names. */
const IN_REGISTRY: Route[] = [
  ...["registered_models", "model_versions"].flatMap((kind): Route[] => [
    `GET /${kind}`,
    `POST /${kind}`,
    `GET /${kind}/{id}`,
    `PATCH /${kind}/{id}`,
  ]),
  ...["registered_models/{id}/versions", "model_versions/{id}/artifacts", "artifacts"].flatMap((path): Route[] => [
    `GET /${path}`,
    `POST /${path}`,
  ]),
  "GET /artifacts/{id}",
  "PATCH /model_artifacts/{id}",
];

const ROUTES: Route[] = [
  "GET /",
  "GET /{file}",
  ...["favicons", "fonts", "images", "locales", "svgs"].map((folder): Route => `GET /${folder}/{**}`),
  ...["registered-models", "register"].map((page): Route => `GET /{registry}/${page}/{**}`),
  // Release v1.10.2 has these pages in their place.
  ...["registeredModels/{**}", "registerModel", "registerVersion"].map((page): Route => `GET /{registry}/${page}`),
  "GET /api/v1/user",
  "GET /api/v1/model_registry",
  ...IN_REGISTRY.map((route) => route.replace(" /", " /api/v1/model_registry/{registry}/") as Route),
];

/** `homes` are the namespaces in which the registry may be. Returns the objects to add. */
export function confineWebApp(objects: readonly Manifest[], homes: readonly string[]): Manifest[] {
  const app = findObject(objects, "Deployment", "model-registry-ui");
  return app ? [...allowOnly(app, [{ port: PORT, routes: ROUTES }]), callsOnly(app, homes), onlyEditorsWrite(app)] : [];
}

/** Puts runtime/editors.cjs in front of the app. The list of routes closes the app's new port. */
function onlyEditorsWrite(app: Manifest): Manifest {
  const { declared, behind } = vacatePort(app, PORT, byFlag("--port"));
  const [{ livenessProbe, readinessProbe, startupProbe }] = podSpecOf(app).containers;
  for (const probe of [livenessProbe, readinessProbe, startupProbe]) if (probe?.httpGet) probe.httpGet.port = behind;
  return addNodeProgram(app, {
    name: "editors",
    port: declared,
    files: programsOf("model-registry", "editors.cjs"),
    settings: { port: PORT, behind },
  });
}

/**
 * The app calls any Service that its user may read, and follows redirects with its own identity. A team's own Service could
 * thus lead it into another team's registry, or to any server of the platform.
 */
function callsOnly({ metadata: { name, namespace }, spec }: Manifest, homes: readonly string[]): Manifest {
  const services = ["kubernetes.default", ...unique(homes).map((home) => `model-registry-service.${home}`)];
  return {
    apiVersion: "networking.istio.io/v1alpha3",
    kind: "Sidecar",
    metadata: { name, namespace },
    spec: {
      workloadSelector: { labels: { ...spec.selector.matchLabels } },
      egress: [{ hosts: services.map((service) => `*/${service}.svc.cluster.local`) }],
      outboundTrafficPolicy: { mode: "REGISTRY_ONLY" },
    },
  };
}
