import { posix } from "node:path";
import { fingerprint } from "../manifest";

/** A base that a kustomization names by URL. */
export interface Remote {
  /** `OWNER/NAME` on GitHub. Anywhere else, the host and the rest of the address as one name. */
  repository: string;
  ref: string;
  path: string;
  /** Set for a release asset: the image that the release has in place of the tree's staging image. */
  image?: string;
  /** Set for what does not come as one of GitHub's archives. It may hold a password, so no lock records it. */
  origin?: { url: string; isFile: boolean };
}

export function isUrl(reference: string): boolean {
  return /^([a-z+]+:\/\/|\w[\w.-]*@[\w.-]+:|git::|github\.com[/:])/i.test(reference);
}

/** A URL as a message may show it. */
export function withoutCredentials(text: string): string {
  return text.replace(/\/\/[^/@\s]*@/g, "//").replace(/([?&](?!ref=|version=)[\w-]+=)[^&\s]*/g, "$1…");
}

/** A `manifests.yaml` asset of these projects is `config/default` built with the release's image. */
export function releaseAsset(repository: string, ref: string): Remote {
  const project = repository.split("/")[1];
  return { repository, ref, path: "config/default", image: `registry.k8s.io/${project}/${project}:${ref}` };
}

function nameFor(host: string, path: string): string {
  const word = (text: string): string => text.replace(/[^\w.-]+/g, "_").replace(/^[_.-]+|_+$/g, "");
  return `${word(host) || "localhost"}/${word(path) || "root"}`;
}

/** One file that is downloaded as it is. It is pinned by its content. */
export function remoteFile(url: string): Remote {
  const { host, pathname, search } = new URL(url);
  const ref = search ? `file-${fingerprint(search)}` : "file";
  return { repository: nameFor(host, pathname), ref, path: posix.basename(pathname), origin: { url, isFile: true } };
}

function refIn(query: string | undefined): string {
  const parameters = new URLSearchParams(query);
  return parameters.get("ref") ?? parameters.get("version") ?? "HEAD";
}

function onGitHub(url: string): Remote | undefined {
  const asset =
    /^https:\/\/github\.com\/(kubernetes-sigs\/[\w.-]+)\/releases\/download\/([^/]+)\/manifests\.yaml$/.exec(url);
  if (asset) return releaseAsset(asset[1], asset[2]);
  const raw =
    /^https:\/\/raw\.githubusercontent\.com\/([\w.-]+\/[\w.-]+)\/(?:refs\/(?:tags|heads)\/)?([^/]+)\/([^?]+)$/.exec(
      url,
    );
  if (raw) return { repository: raw[1], ref: raw[2], path: raw[3] };
  const git =
    /^(?:git::)?(?:https:\/\/|ssh:\/\/)?(?:git@)?github\.com[/:]([\w.-]+\/[\w.-]+?)(?:\.git)?(?:\/+([^?]*))?(?:\?(.*))?$/.exec(
      url,
    );
  if (!git || /^(releases|raw)\//.test(git[2])) return undefined;
  return { repository: git[1], ref: refIn(git[3]), path: git[2] || "." };
}

/** As in kustomize, the repository ends at `_git/NAME`, at `//` or at `.git`, or else after two segments. */
function onGitServer(url: string): Remote | undefined {
  const [, server, host, rest, query] =
    /^(?:git::)?((?:(?:https?|ssh|file):\/\/(?:[^/@]*@)?|\w[\w.-]*@)([^/:]*(?::\d+(?=\/))?)[/:])([^?]+)(?:\?(.*))?$/.exec(
      url,
    ) ?? [];
  if (!rest) return undefined;
  const ends = [/^(.*?_git\/[^/]+)(.*)/, /^(.+?)\/\/(.*)/, /^(.+?\.git)(\/.*|$)/, /^([^/]+\/[^/]+)(.*)/];
  const [, name = rest, path = ""] = ends.slice(0, host ? 4 : 3).flatMap((end) => end.exec(rest)?.slice(0, 3) ?? []);
  return {
    repository: nameFor(host, name.replace(/\.git$/, "")),
    ref: refIn(query),
    path: path.replace(/^\/+/, "") || ".",
    origin: { url: server + name, isFile: false },
  };
}

/** Undefined for a URL that is neither a git repository nor a file on a web server. */
export function parseRemote(url: string): Remote | undefined {
  const isFile = /^https?:\/\/(?![^?]*(\/\/|\.git\/))[^?]+\.(ya?ml|json)(\?|$)/.test(url) && URL.canParse(url);
  return onGitHub(url) ?? (isFile ? remoteFile(url) : onGitServer(url));
}
