import { type Need, required, type Rule } from "../rule";

/** A pod cannot start while a Secret or a key that it reads is missing, and another program may still be making it. */
export const existingSecretBeforeUse: Rule = (object, index) =>
  (index.ownerOf(object).secretGates ?? []).map((gate): Need => ({
    strength: "service",
    service: gate.key,
    first: index.get("", "Secret", gate.namespace, gate.name).filter((secret) => secret !== object),
    reason: "holds a credential",
    gate,
  }));

/** Kubernetes deletes a token's Secret if its service account does not exist. */
export const accountBeforeToken: Rule = ({ kind, metadata: { namespace, annotations } }, index) =>
  index
    .get(
      "",
      "ServiceAccount",
      namespace,
      kind === "Secret" ? annotations?.["kubernetes.io/service-account.name"] : undefined,
    )
    .map((account) => required(account, "is what its token is for"));
