import type { Manifest } from "../../manifest";
import { accountOf } from "../../plan/access";
import { mustFind } from "../base";
import { allowOnly, declareHttp, policyOn, type Route } from "../istio/provides";
import { SELF_SERVICE_HEADER } from "./provides";

const KFAM_PORT = 8081;
export const NO_REGISTRATION = "profiles-no-registration";
export const NAMES_POLICY = "kubeflow-profile-names";

/** Only the dashboard may call kfam. docs/reference/routes.md gives the reasons. */
const KFAM_ROUTES: Route[] = [
  "GET /kfam/v1/bindings",
  "POST /kfam/v1/bindings",
  "DELETE /kfam/v1/bindings",
  "GET /kfam/v1/role/clusteradmin",
  "POST /kfam/v1/profiles",
];

export function listKfamRoutes(shipped: readonly Manifest[]): Manifest[] {
  declareHttp(mustFind(shipped, "Service", "profiles-kfam"));
  return allowOnly(mustFind(shipped, "Deployment", "profiles-deployment"), [{ port: KFAM_PORT, routes: KFAM_ROUTES }]);
}

/** The dashboard's own API has a profile of any name and owner made for anybody, even while it hides its form. */
export function noRegistration(shipped: readonly Manifest[], selfService = false): Manifest {
  const controller = mustFind(shipped, "Deployment", "profiles-deployment");
  const operation = { ports: [String(KFAM_PORT)], methods: ["POST"], paths: ["/kfam/v1/profiles*"] };
  const when = [{ key: `request.headers[${SELF_SERVICE_HEADER}]`, notValues: ["true"] }];
  return policyOn(controller, NO_REGISTRATION, "DENY", [{ to: [{ operation }], ...(selfService && { when }) }]);
}

/** The name by which the API server knows kfam, which makes the profiles that users ask for. */
export function kfamUserOf(shipped: readonly Manifest[]): string {
  const controller = mustFind(shipped, "Deployment", "profiles-deployment");
  return `system:serviceaccount:${controller.metadata.namespace}:${accountOf(controller)}`;
}

/**
 * kfam lets a Profile's owner grant roles in the namespace of that name, even if the namespace is somebody else's. So it may
 * make no Profile with the name of a namespace that exists, or that the platform may come to use.
 */
export function namesPolicy(shipped: readonly Manifest[], reserved: readonly string[]): Manifest[] {
  const account = kfamUserOf(shipped);
  const isFree = [
    "request.name != params.metadata.name",
    `!(request.name in ${JSON.stringify(reserved)})`,
    "!request.name.startsWith('kube-')",
    "!request.name.startsWith('openshift')",
  ];
  const spec = {
    failurePolicy: "Fail",
    // The policy is evaluated once for each namespace.
    paramKind: { apiVersion: "v1", kind: "Namespace" },
    matchConstraints: {
      resourceRules: [
        { apiGroups: ["kubeflow.org"], apiVersions: ["*"], resources: ["profiles"], operations: ["CREATE"] },
      ],
    },
    matchConditions: [{ name: "is-kfam", expression: `request.userInfo.username == '${account}'` }],
    validations: [{ expression: isFree.join(" && "), message: "This name is taken." }],
  };
  const paramRef = {
    selector: { matchExpressions: [{ key: "kubernetes.io/metadata.name", operator: "Exists" }] },
    parameterNotFoundAction: "Deny",
  };
  const binding = { policyName: NAMES_POLICY, paramRef, validationActions: ["Deny"] };
  const apiVersion = "admissionregistration.k8s.io/v1";
  return [
    { apiVersion, kind: "ValidatingAdmissionPolicy", metadata: { name: NAMES_POLICY }, spec },
    { apiVersion, kind: "ValidatingAdmissionPolicyBinding", metadata: { name: NAMES_POLICY }, spec: binding },
  ];
}
