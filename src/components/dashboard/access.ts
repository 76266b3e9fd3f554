// Who may call the dashboard's server. docs/reference/routes.md gives the reasons.
import type { EnabledComponents } from "../../blueprint/spec";
import { grant } from "../../edits/grants";
import { findObject, type Manifest, podSpecOf, setEnv, type V1PolicyRule } from "../../manifest";
import { accountOf } from "../../plan/access";
import { guardNodeServer, mustFind, programsOf } from "../base";
import { allowOnly, declareHttp, type Route } from "../istio/provides";
import { PROFILE_SETTINGS, profilesIn, SELF_SERVICE_MARK } from "../profiles/provides";

export const PORT = 8082;
const GUARD = "dashboard-guard";

const ROUTES: Route[] = [
  // The page has paths of any shape, which the mesh cannot tell from the API's. So the script lists what may be read.
  "GET /{**}",
  "POST /api/workgroup/create",
  "POST /api/workgroup/add-contributor/{namespace}",
  "DELETE /api/workgroup/remove-contributor/{namespace}",
];

const FOR_SELF_SERVICE: V1PolicyRule[] = [
  { apiGroups: ["kubeflow.org"], resources: ["profiles"], verbs: ["list", "create"] },
  { apiGroups: ["networking.k8s.io"], resources: ["networkpolicies"], verbs: ["get", "create"] },
  { apiGroups: ["security.istio.io"], resources: ["authorizationpolicies"], verbs: ["get", "create"] },
  { apiGroups: [""], resources: ["limitranges"], verbs: ["get", "create"] },
  { apiGroups: ["kubeflow.org"], resources: ["poddefaults"], verbs: ["get", "create"] },
];

/** Puts runtime/dashboard.cjs in front of the server, and returns the objects to add. */
export function guardDashboard(objects: readonly Manifest[], enabled: EnabledComponents): Manifest[] {
  const server = findObject(objects, "Deployment", "dashboard") ?? mustFind(objects, "Deployment", "centraldashboard");
  declareHttp(mustFind(objects, "Service", server.metadata.name));
  const [app] = podSpecOf(server).containers;
  const { name, namespace } = PROFILE_SETTINGS;
  setEnv(app, "PROFILE_SETTINGS_PATH", `/api/v1/namespaces/${namespace}/configmaps/${name}`);
  const script = guardNodeServer(server, "dashboard", "dashboard.cjs");
  Object.assign(script.data, programsOf("base", "kubernetes.cjs"));
  Object.assign(script.data, programsOf("dashboard", "people.cjs", "self-service.cjs"));
  const account = [{ kind: "ServiceAccount", name: accountOf(server), namespace: server.metadata.namespace }];
  const readsSettings = { apiGroups: [""], resources: ["configmaps"], resourceNames: [name], verbs: ["get"] };
  const added = [
    script,
    ...grant({ name: GUARD, namespace }, [readsSettings], account),
    ...allowOnly(server, [{ port: PORT, routes: ROUTES }]),
  ];
  if (!profilesIn(enabled)?.selfService) return added;
  setEnv(app, "REGISTRATION_FLOW", "true");
  setEnv(app, "SELF_SERVICE_MARK", SELF_SERVICE_MARK);
  return [...added, ...grant({ name: "dashboard-self-service" }, structuredClone(FOR_SELF_SERVICE), account)];
}
