// Admission policies, which the API server evaluates by itself.
import type { Manifest } from "../../manifest";

const apiVersion = "admissionregistration.k8s.io/v1";

/** Whoever may delete a policy gains nothing by being held to it. */
export const IS_NO_ADMINISTRATOR = {
  name: "is-no-administrator",
  expression:
    "!authorizer.group('admissionregistration.k8s.io').resource('validatingadmissionpolicies').check('delete').allowed()",
};

/** A rule for the writes of these resources, in any version. */
export function onWrite(group: string, resources: string[], operations = ["CREATE", "UPDATE"]): object {
  return { apiGroups: [group], apiVersions: ["*"], operations, resources };
}

/** A policy that refuses what it cannot judge, and the binding that puts it into force. */
export function admissionPolicy(name: string, spec: object, paramRef?: object): Manifest[] {
  const binding = { policyName: name, ...(paramRef && { paramRef }), validationActions: ["Deny"] };
  return structuredClone([
    { apiVersion, kind: "ValidatingAdmissionPolicy", metadata: { name }, spec: { failurePolicy: "Fail", ...spec } },
    { apiVersion, kind: "ValidatingAdmissionPolicyBinding", metadata: { name }, spec: binding },
  ]);
}
