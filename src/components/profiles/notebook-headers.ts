import type { Manifest } from "../../manifest";
import { PROFILE_LABELS } from "./provides";

const apiVersion = "admissionregistration.k8s.io/v1";
const NAME = "kubeflow-profile-notebook-headers";
const ANNOTATION = "notebooks.kubeflow.org/http-headers-request-set";

/** In that annotation's JSON: a key by which the platform knows a caller, or an escape that could spell one. */
export const CLAIMS_IDENTITY = String.raw`"\s*(kubeflow-|x-auth-request-)[^"]*"\s*:|\\u`;

/**
 * The gateway sets a notebook's own headers after the login, and an editor can point the notebook's Service at any other.
 * So with a header that names a user, they could be anybody to every model and web app.
 */
export function notebookHeadersPolicy(): Manifest[] {
  const headersOf = (object: string): string => `${object}.metadata.?annotations[?'${ANNOTATION}'].orValue('')`;
  const spec = {
    failurePolicy: "Fail",
    matchConstraints: {
      namespaceSelector: { matchLabels: { ...PROFILE_LABELS } },
      resourceRules: [
        { apiGroups: ["kubeflow.org"], apiVersions: ["*"], operations: ["CREATE", "UPDATE"], resources: ["notebooks"] },
      ],
    },
    validations: [
      {
        expression: `!${headersOf("object")}.lowerAscii().matches(r'${CLAIMS_IDENTITY}')`,
        message: `Only the login names a user. Take the headers kubeflow-* and x-auth-request-*, and any \\u escape, out of the annotation ${ANNOTATION}.`,
      },
    ],
  };
  const binding = { policyName: NAME, validationActions: ["Deny"] };
  return [
    { apiVersion, kind: "ValidatingAdmissionPolicy", metadata: { name: NAME }, spec },
    { apiVersion, kind: "ValidatingAdmissionPolicyBinding", metadata: { name: NAME }, spec: binding },
  ];
}
