/** A maker's own release of a tool, and the checksums that they publish beside it. */
export interface Release {
  url: string;
  sums: string;
}

/** The oldest Pulumi that the library supports. One that is on the path is used if it is no older. */
export const OLDEST_PULUMI = "3.248.0";
/** The Pulumi that is downloaded or built. `sandbox/tools.sh` and `newest.mjs` name it too. */
export const PULUMI = "3.280.0";

/** The node image that kind 0.30.0 was released with. kind promises only these images, by digest, to work with it. */
export const KIND_NODE = "kindest/node:v1.34.0@sha256:7416a61b42b1662ca6ca89f02028ac133a309a2a30ba309614e8ec94d976dc5a";

/** `platform` and `cpu` are Node's names. The makers use Go's, except that Pulumi keeps Node's for the processor. */
export function releasesFor(
  platform: string,
  cpu: string,
): Record<"kustomize" | "actionlint" | "kind" | "kubectl" | "pulumi", Release> {
  const isWindows = platform === "win32";
  const [os, arch] = [isWindows ? "windows" : platform, cpu === "x64" ? "amd64" : cpu];
  const archive = isWindows ? "zip" : "tar.gz";
  const kustomize = "https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize%2Fv5.8.1";
  const actionlint = "https://github.com/rhysd/actionlint/releases/download/v1.7.7/actionlint_1.7.7";
  const kind = `https://github.com/kubernetes-sigs/kind/releases/download/v0.30.0/kind-${os}-${arch}`;
  const kubectl = `https://dl.k8s.io/release/v1.34.3/bin/${os}/${arch}/kubectl${isWindows ? ".exe" : ""}`;
  const pulumi = `https://github.com/pulumi/pulumi/releases/download/v${PULUMI}`;
  return {
    kustomize: { url: `${kustomize}/kustomize_v5.8.1_${os}_${arch}.${archive}`, sums: `${kustomize}/checksums.txt` },
    actionlint: { url: `${actionlint}_${os}_${arch}.${archive}`, sums: `${actionlint}_checksums.txt` },
    kind: { url: kind, sums: `${kind}.sha256sum` },
    kubectl: { url: kubectl, sums: `${kubectl}.sha256` },
    pulumi: {
      url: `${pulumi}/pulumi-v${PULUMI}-${os}-${cpu}.${archive}`,
      sums: `${pulumi}/pulumi-${PULUMI}-checksums.txt`,
    },
  };
}
