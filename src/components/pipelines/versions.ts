import type { Raise } from "../../transform/image-references";

export const RAISES: Raise[] = [
  { repositories: /^ghcr\.io\/kubeflow\/kfp-[\w-]+$/, tags: { "2.16.0": "2.16.1" } },
  { repositories: /^quay\.io\/argoproj\/(workflow-controller|argoexec)$/, tags: { "v3.7.3": "v3.7.18" } },
  { repositories: /^docker\.io\/chrislusf\/seaweedfs$/, tags: { "4.00": "4.44" } },
];
