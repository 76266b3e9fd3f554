import type { Raise } from "../../transform/image-references";

/** The line 7.14 got no fix. Kubeflow 26.03.1 runs 7.15 with the same configuration. */
export const RAISES: Raise[] = [
  { repositories: /^quay\.io\/oauth2-proxy\/oauth2-proxy$/, tags: { "v7.14.3": "v7.15.6", "v7.15.2": "v7.15.6" } },
];
