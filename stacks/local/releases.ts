/** A maker's own release of a tool, and the checksums that they publish beside it. */
export interface Release {
  url: string;
  sums: string;
}

/** The oldest Pulumi that the library supports. One that is on the path is used if it is no older. */
export const OLDEST_PULUMI = "3.248.0";
/** The Pulumi that is downloaded or built. `sandbox/tools.sh` and `test/rig/newest.mjs` name it too. */
export const PULUMI = "3.280.0";

/** The node image that kind 0.30.0 was released with. kind promises only these images, by digest, to work with it. */
export const KIND_NODE = "kindest/node:v1.34.0@sha256:7416a61b42b1662ca6ca89f02028ac133a309a2a30ba309614e8ec94d976dc5a";

/** `platform` and `cpu` are Node's names. The makers use Go's, except that Pulumi keeps Node's for the processor. */
export function makersNames(platform: string, cpu: string): Record<"os" | "arch" | "archive", string> {
  const isWindows = platform === "win32";
  return {
    os: isWindows ? "windows" : platform,
    arch: cpu === "x64" ? "amd64" : cpu,
    archive: isWindows ? "zip" : "tar.gz",
  };
}

export function releasesFor(
  platform: string,
  cpu: string,
): Record<"kustomize" | "kind" | "kubectl" | "pulumi", Release> {
  const { os, arch, archive } = makersNames(platform, cpu);
  const kustomize = "https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize%2Fv5.8.1";
  const kind = `https://github.com/kubernetes-sigs/kind/releases/download/v0.30.0/kind-${os}-${arch}`;
  const kubectl = `https://dl.k8s.io/release/v1.34.3/bin/${os}/${arch}/kubectl${os === "windows" ? ".exe" : ""}`;
  const pulumi = `https://github.com/pulumi/pulumi/releases/download/v${PULUMI}`;
  return {
    kustomize: { url: `${kustomize}/kustomize_v5.8.1_${os}_${arch}.${archive}`, sums: `${kustomize}/checksums.txt` },
    kind: { url: kind, sums: `${kind}.sha256sum` },
    kubectl: { url: kubectl, sums: `${kubectl}.sha256` },
    pulumi: {
      url: `${pulumi}/pulumi-v${PULUMI}-${os}-${cpu}.${archive}`,
      sums: `${pulumi}/pulumi-${PULUMI}-checksums.txt`,
    },
  };
}
