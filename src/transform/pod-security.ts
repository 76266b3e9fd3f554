import { type Manifest, type PodFiles, type PodSource, visitPodSources } from "../manifest";

export const ENFORCE = "pod-security.kubernetes.io/enforce";
export const RESTRICTED = { [ENFORCE]: "restricted" };
export const BASELINE = { [ENFORCE]: "baseline" };

/**
 * The webhook that gives users' pods in a restricted namespace these defaults. Webhooks are called in the order of their
 * names, and this one must follow those that add containers or set a pod's security context.
 */
export const DEFAULTS_WEBHOOK = "zz-restricted-pod-defaults";
export const POD_DEFAULTS = {
  container: {
    allowPrivilegeEscalation: false,
    capabilities: { drop: ["ALL"] },
    runAsNonRoot: true,
    seccompProfile: { type: "RuntimeDefault" },
  },
  // These are the user and the group of Kubeflow's notebook images, so that jobs and notebooks can share a volume.
  user: 1000,
  group: 100,
};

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
