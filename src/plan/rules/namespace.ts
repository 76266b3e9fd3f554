import { type Need, required, type Rule } from "../rule";

/** The API server rejects an object whose namespace does not exist. */
export const namespaceBeforeContents: Rule = ({ metadata: { namespace } }, index) => {
  if (!namespace) return [];
  const [declared] = index.get("", "Namespace", undefined, namespace);
  if (declared) return [required(declared, "holds it")];
  return index.makerOf(namespace).map((maker): Need => ({
    strength: "service",
    service: `namespace ${namespace}`,
    first: [maker],
    reason: "creates its namespace",
    gate: { type: "namespace", key: `namespace ${namespace}`, namespace },
  }));
};
