/** A base that a kustomization names by URL. */
export interface Remote {
  repository: string;
  ref: string;
  path: string;
  /** Set for a release asset: the image that the release has in place of the tree's staging image. */
  image?: string;
}

export function isUrl(reference: string): boolean {
  return /^([a-z+]+:\/\/|git@|git::|github\.com[/:])/i.test(reference);
}

/** A `manifests.yaml` asset of these projects is `config/default` built with the release's image. */
export function releaseAsset(repository: string, ref: string): Remote {
  const project = repository.split("/")[1];
  return { repository, ref, path: "config/default", image: `registry.k8s.io/${project}/${project}:${ref}` };
}

/** Undefined for a URL that cannot be pinned to a commit on GitHub. */
export function parseRemote(url: string): Remote | undefined {
  const asset =
    /^https:\/\/github\.com\/(kubernetes-sigs\/[\w.-]+)\/releases\/download\/([^/]+)\/manifests\.yaml$/.exec(url);
  if (asset) return releaseAsset(asset[1], asset[2]);
  const raw =
    /^https:\/\/raw\.githubusercontent\.com\/([\w.-]+\/[\w.-]+)\/(?:refs\/(?:tags|heads)\/)?([^/]+)\/(.+)$/.exec(url);
  if (raw) return { repository: raw[1], ref: raw[2], path: raw[3] };
  const git =
    /^(?:git::)?(?:https:\/\/|ssh:\/\/)?(?:git@)?github\.com[/:]([\w.-]+\/[\w.-]+?)(?:\.git)?(?:\/+([^?]*))?(?:\?(.*))?$/.exec(
      url,
    );
  if (!git || git[2]?.startsWith("releases/")) return undefined;
  const query = new URLSearchParams(git[3]);
  return { repository: git[1], ref: query.get("ref") ?? query.get("version") ?? "HEAD", path: git[2] || "." };
}
