import { append, keyOf, type Manifest } from "../../manifest";
import { crdsUsedBy } from "../access";
import type { ObjectIndex } from "../object-index";
import type { Need, Rule } from "../rule";

/**
 * A workload is taken for a kind's controller if it is installed with the CRD and may change its objects, as it must to
 * set a finalizer.
 */
function controllersByCrd(index: ObjectIndex): Map<Manifest, Manifest[]> {
  const controllers = new Map<Manifest, Manifest[]>();
  for (const workload of [...index.ofKind("Deployment"), ...index.ofKind("StatefulSet")]) {
    if (!workload.spec?.template?.spec) continue;
    for (const crd of crdsUsedBy(workload, index, ["update", "patch"])) {
      if (index.ownerOf(crd).component === index.ownerOf(workload).component) append(controllers, crd, workload);
    }
  }
  return controllers;
}

/** Destroy runs in reverse, and a finalizer whose controller is gone blocks a delete for ever. */
export const controllerBeforeInstance: Rule = (object, index) => {
  const crd = index.kinds.crdOf(object);
  const controllers = (crd && index.derive(controllersByCrd).get(crd)) ?? [];
  return controllers.map((controller): Need => ({
    strength: "service",
    service: `controller ${keyOf(controller)}`,
    first: [controller],
    reason: `reconciles and finalizes ${object.kind}`,
  }));
};
