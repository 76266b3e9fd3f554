export interface ImageName {
  host: string;
  path: string;
  /** `:tag`, `@digest`, both, or neither. */
  version: string;
}

/** Docker's rule: the first part is a host only if it has a dot or a port, or is `localhost`. */
export function parseImage(reference: string): ImageName {
  const [, name, version] = /^(.*?)((?::[^:/@]+)?(?:@.*)?)$/s.exec(reference)!;
  const [first, ...rest] = name.split("/");
  const hasHost = rest.length > 0 && (/[.:]/.test(first) || first === "localhost");
  const host = hasHost ? first.replace(/^(index|registry-1)\.docker\.io$/, "docker.io") : "docker.io";
  const path = hasHost ? rest.join("/") : name;
  return { host, path: host === "docker.io" && !path.includes("/") ? `library/${path}` : path, version };
}

export function fullName({ host, path, version }: ImageName): string {
  return `${host}/${path}${version}`;
}
