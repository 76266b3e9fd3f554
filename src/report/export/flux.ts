import { type Manifest, toYamlStream } from "../../manifest";

/** Flux leaves an object that has this annotation with the value `disabled`. */
export const FLUX_KEEP = "kustomize.toolkit.fluxcd.io/prune";
/** How the name of each wave's Kustomization starts. */
export const FLUX_WAVE = "kubeflow-wave-";
/** The Kustomization that prunes. */
export const FLUX_OWNER = "kubeflow-all";

function kustomization(name: string, path: string, after: string | undefined, spec: object): Manifest {
  return {
    apiVersion: "kustomize.toolkit.fluxcd.io/v1",
    kind: "Kustomization",
    metadata: { name, namespace: "flux-system" },
    spec: {
      sourceRef: { kind: "GitRepository", name: "flux-system" },
      path,
      ...(after && { dependsOn: [{ name: after }] }),
      ...{ interval: "30m", retryInterval: "20s", timeout: "10m" },
      ...spec,
    },
  };
}

/**
 * No wave prunes, because an object can move to a later wave in an upgrade. A last Kustomization holds the objects of all
 * the waves, and prunes once those are applied. Flux prunes only what carries that one's name, so the waves write it too.
 */
export function forFlux(folders: readonly string[], repositoryPath: string): string {
  const names = folders.map((folder) => folder.replace("wave-", FLUX_WAVE));
  const commonMetadata = { labels: { "kustomize.toolkit.fluxcd.io/name": FLUX_OWNER } };
  return toYamlStream([
    ...folders.map((folder, at) =>
      kustomization(names[at], `./${repositoryPath}/${folder}`, names[at - 1], {
        wait: true,
        prune: false,
        commonMetadata,
      }),
    ),
    // Without this policy, deleting the Kustomization would delete the platform.
    kustomization(FLUX_OWNER, `./${repositoryPath}`, names.at(-1), { prune: true, deletionPolicy: "Orphan" }),
  ]);
}
