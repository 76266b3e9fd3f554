import { podTemplateOf } from "../../manifest";
import { crdsUsedBy } from "../access";
import { preferred, required, type Rule } from "../rule";

/** The API server rejects a custom resource until its CRD is established. */
export const crdBeforeInstance: Rule = (object, index) => {
  const crd = index.kinds.crdOf(object);
  return crd ? [required(crd, `defines ${object.kind}`)] : [];
};

/**
 * A controller exits, or never watches, when a kind is missing as it starts. Another component's kind is optional to
 * it, since that component can be switched off.
 */
export const crdBeforeController: Rule = (object, index) => {
  if (!podTemplateOf(object)) return [];
  return crdsUsedBy(object, index).map((crd) => {
    const need = index.ownerOf(crd).component === index.ownerOf(object).component ? required : preferred;
    return need(crd, `defines ${crd.spec.names.kind}, which its RBAC names`);
  });
};
