import type { Raise } from "../../transform/image-references";

/** Release 26.03 has 1.28.0 for istiod, the CNI and the gateways, and 1.29.0 for sidecars. Each keeps its minor version. */
export const RAISES: Raise[] = [
  {
    repositories: /^docker\.io\/istio\/(pilot|proxyv2|install-cni|ztunnel)$/,
    tags: { "1.28.0": "1.28.10", "1.29.0": "1.29.6", "1.30.1": "1.30.3" },
  },
];
