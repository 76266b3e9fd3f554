import type { Manifest } from "../../manifest";
import { admissionPolicy, onWrite } from "../base";
import { PROFILE_LABELS } from "./provides";

const NAME = "kubeflow-profile-notebook-headers";
const ANNOTATION = "notebooks.kubeflow.org/http-headers-request-set";

/** In that annotation's JSON: a key by which the platform knows a caller, or an escape that could spell one. */
export const CLAIMS_IDENTITY = String.raw`"\s*(kubeflow-|x-auth-request-)[^"]*"\s*:|\\u`;

/**
 * A notebook's route sets these headers after the login. Behind oauth2-proxy the gateway puts the visitor's name back, and this
 * tells their writer so. Behind any other login, only this keeps them from being anybody to every model and web app.
 */
export function notebookHeadersPolicy(): Manifest[] {
  const headersOf = (object: string): string => `${object}.metadata.?annotations[?'${ANNOTATION}'].orValue('')`;
  const spec = {
    matchConstraints: {
      namespaceSelector: { matchLabels: { ...PROFILE_LABELS } },
      resourceRules: [onWrite("kubeflow.org", ["notebooks"])],
    },
    matchConditions: [
      {
        name: "changes-headers",
        expression: `oldObject == null || ${headersOf("object")} != ${headersOf("oldObject")}`,
      },
    ],
    validations: [
      {
        expression: `!${headersOf("object")}.lowerAscii().matches(r'${CLAIMS_IDENTITY}')`,
        message: `Only the login names a user. Take the headers kubeflow-* and x-auth-request-*, and any \\u escape, out of the annotation ${ANNOTATION}.`,
      },
    ],
  };
  return admissionPolicy(NAME, spec);
}
