// Asks registries for digests, by the OCI distribution specification and Docker's token protocol.
import { EnvHttpProxyAgent, fetch, type RequestInit, type Response } from "undici";
import { KubeflowError, messageOf } from "../errors";
import { cached, parseImage, sha256 } from "../manifest";
import { DIGEST } from "./lock";
import type { Login } from "./registry-logins";

/** An index comes first, because its digest serves every architecture. */
const ACCEPT = [
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
  "application/vnd.oci.image.manifest.v1+json",
  "application/vnd.docker.distribution.manifest.v2+json",
].join(", ");
const LOOPBACK = /^(localhost|127(\.\d+){3})(:\d+)?$/;
const TIMEOUT_MS = 60_000;
const MOST_AT_ONCE = 8;

let dispatcher: EnvHttpProxyAgent | undefined;

function send(url: URL, init: RequestInit): Promise<Response> {
  const isLocal = LOOPBACK.test(url.host);
  if (url.protocol !== "https:" && !isLocal) throw new Error(`its token service ${url.origin} does not use HTTPS`);
  const route = isLocal ? {} : { dispatcher: (dispatcher ??= new EnvHttpProxyAgent()) };
  return fetch(url, { ...init, ...route, signal: AbortSignal.timeout(TIMEOUT_MS) });
}

/** The value of `Authorization` that answers a registry's challenge, if there is one. */
async function answer(challenge: string, path: string, login: Login = {}): Promise<string | undefined> {
  const { username, password, identitytoken } = login;
  const basic = username && `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
  if (!/^bearer /i.test(challenge)) return basic;
  const { realm, service = "" } = Object.fromEntries(
    [...challenge.matchAll(/(\w+)="([^"]*)"/g)].map((each) => each.slice(1)),
  );
  const [url, query] = [new URL(realm), { service, scope: `repository:${path}:pull` }];
  const refresh = identitytoken && {
    grant_type: "refresh_token",
    refresh_token: identitytoken,
    client_id: "pulumi-kubeflow",
  };
  for (const [key, value] of refresh ? [] : Object.entries(query)) url.searchParams.set(key, value);
  const response = await send(
    url,
    refresh
      ? { method: "POST", body: new URLSearchParams({ ...query, ...refresh }) }
      : { headers: basic ? { authorization: basic } : {} },
  );
  const { token, access_token = token } = (await response.json().catch(() => ({}))) as Record<string, string>;
  return response.ok && access_token ? `Bearer ${access_token}` : undefined;
}

async function digestOf(image: string, loginFor: (host: string) => Login | undefined): Promise<string> {
  const { host, path, tag = "latest" } = parseImage(image);
  // As for Docker, a registry on this machine is reached without TLS.
  const origin = LOOPBACK.test(host)
    ? `http://${host}`
    : `https://${host.replace(/^docker\.io$/, "registry-1.docker.io")}`;
  const headers: Record<string, string> = { accept: ACCEPT };
  const ask = (method: string): Promise<Response> =>
    send(new URL(`${origin}/v2/${path}/manifests/${tag}`), { method, headers });
  // Docker Hub counts a GET against its limit on pulls, and not a HEAD.
  let response = await ask("HEAD");
  const challenge = response.status === 401 && response.headers.get("www-authenticate");
  const authorization = challenge && (await answer(challenge, path, loginFor(host)));
  if (authorization) {
    headers.authorization = authorization;
    response = await ask("HEAD");
  }
  const digest = response.headers.get("docker-content-digest") ?? "";
  if (response.ok && DIGEST.test(digest)) return digest;
  if (response.ok) response = await ask("GET");
  if (response.ok) return digestOfManifest(Buffer.from(await response.arrayBuffer()));
  const advice = {
    401: `Run \`docker login ${host}\`.`,
    403: "This login may not pull it.",
    404: "It has no such image.",
  };
  throw new Error(`the registry answered ${response.status}. ${Reflect.get(advice, response.status) ?? "Try again."}`);
}

function digestOfManifest(content: Buffer): string {
  if (/^\s*\{.*"schemaVersion"\s*:/s.test(String(content))) return `sha256:${sha256(content)}`;
  throw new Error("the answer is no image's manifest. A proxy may have sent its sign-in page.");
}

/** The digest of each image, by its name. It fails unless it has them all. */
export async function digestsOf(
  images: readonly string[],
  findLogin: (host: string) => Login | undefined,
): Promise<Record<string, string>> {
  const { default: PQueue } = await import("p-queue");
  const queue = new PQueue({ concurrency: MOST_AT_ONCE });
  const logins = new Map<string, Login | undefined>();
  const loginFor = (host: string): Login | undefined => cached(logins, host, () => findLogin(host));
  const results = await Promise.allSettled(images.map((image) => queue.add(() => digestOf(image, loginFor))));
  const problems = results.flatMap((result, at) =>
    result.status === "rejected" ? `${images[at]}: ${messageOf(result.reason.cause ?? result.reason)}` : [],
  );
  if (problems.length > 0)
    throw new KubeflowError("These images could not be pinned, and no lock was written:", ...problems);
  return Object.fromEntries(results.map((result, at) => [images[at], Reflect.get(result, "value")]));
}
