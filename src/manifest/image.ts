/** The grammar of a reference to an image. Every pattern that finds or checks one is built from this. */
export const IMAGE_PATTERN = String.raw`[a-z0-9][a-z0-9._-]*(?::\d+(?=/))?(?:/[a-z0-9][a-z0-9._-]*)*(?::\w[\w.-]{0,127})?(?:@sha256:[0-9a-f]{64})?`;
export const IMAGE = new RegExp(`^${IMAGE_PATTERN}$`);

export interface Image {
  /** All that comes before the tag, as it was written. */
  repository: string;
  host: string;
  path: string;
  tag?: string;
  /** `:tag`, `@digest`, both, or neither. */
  version: string;
}

/** Docker's rule: the first part is a host only if it has a dot or a port, or is `localhost`. */
export function parseImage(reference: string): Image {
  const [, repository = reference, version = "", tag] = /^(.*?)((?::([\w.-]+))?(?:@.*)?)$/s.exec(reference) ?? [];
  const [first, ...rest] = repository.split("/");
  const hasHost = rest.length > 0 && (/[.:]/.test(first) || first === "localhost");
  const host = hasHost ? first.replace(/^(index|registry-1)\.docker\.io$/, "docker.io") : "docker.io";
  const path = hasHost ? rest.join("/") : repository;
  const isOfficial = host === "docker.io" && !path.includes("/");
  return { repository, host, path: isOfficial ? `library/${path}` : path, tag, version };
}

export function fullName({ host, path, version }: Image): string {
  return `${host}/${path}${version}`;
}

/**
 * Splits an image for a program that takes a name and a tag and joins them with a colon. An image with a digest is
 * split at the digest's colon.
 */
export function splitAtColon(reference: string): [string, string | undefined] {
  const at = reference.lastIndexOf(":");
  return parseImage(reference).version ? [reference.slice(0, at), reference.slice(at + 1)] : [reference, undefined];
}
