import { type Manifest, type PodFiles, type PodSource, visitPodSources } from "../manifest";

export const RESTRICTED = { "pod-security.kubernetes.io/enforce": "restricted" };
export const BASELINE = { "pod-security.kubernetes.io/enforce": "baseline" };

/** Adds whatever Pod Security `restricted` asks for and a workload leaves unset. */
export function restrictPods(objects: readonly Manifest[]): void {
  for (const object of objects) {
    visitPodSources(object, ({ spec, containers, isWorkload }) => {
      for (const container of isWorkload ? containers : []) {
        const context = (container.securityContext ??= {});
        context.allowPrivilegeEscalation ??= false;
        context.capabilities ??= { drop: ["ALL"] };
        if (!spec?.securityContext?.runAsNonRoot) context.runAsNonRoot ??= true;
        if (!spec?.securityContext?.seccompProfile) context.seccompProfile ??= { type: "RuntimeDefault" };
      }
    });
  }
}

/** OpenShift gives each namespace a range of ids, and refuses a pod that asks for one outside it. */
export function dropFixedIds(objects: readonly Manifest[], podFiles: PodFiles): void {
  const drop = ({ spec, containers }: PodSource): void => {
    for (const holder of [spec, ...containers])
      for (const field of ["runAsUser", "runAsGroup", "fsGroup"])
        Reflect.deleteProperty(holder?.securityContext ?? {}, field);
  };
  for (const object of objects) visitPodSources(object, drop, podFiles);
}
