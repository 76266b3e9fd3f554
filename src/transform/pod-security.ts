import type { Loose, Manifest } from "../manifest/manifest";
import { containersOf, podTemplateOf } from "../manifest/pods";
import { visitHolders } from "../manifest/walk";

export const RESTRICTED = { "pod-security.kubernetes.io/enforce": "restricted" };

/** Adds whatever Pod Security `restricted` asks for and a workload leaves unset. */
export function restrictPods(objects: readonly Manifest[]): void {
  for (const spec of objects.flatMap((object) => podTemplateOf(object)?.spec ?? [])) {
    for (const container of containersOf(spec)) {
      const context: Loose = (container.securityContext ??= {});
      context.allowPrivilegeEscalation ??= false;
      context.capabilities ??= { drop: ["ALL"] };
      if (!spec.securityContext?.runAsNonRoot) context.runAsNonRoot ??= true;
      if (!spec.securityContext?.seccompProfile) context.seccompProfile ??= { type: "RuntimeDefault" };
    }
  }
}

/** OpenShift gives each namespace a range of ids, and refuses a pod that asks for one outside it. */
export function dropFixedIds(objects: readonly Manifest[]): void {
  for (const spec of objects.flatMap((object) => podTemplateOf(object)?.spec ?? [])) {
    visitHolders(spec, ({ securityContext }) => {
      for (const field of ["runAsUser", "runAsGroup", "fsGroup"]) delete securityContext?.[field];
    });
  }
}
