// `lock --digests` against Distribution's registry, on this machine's loopback address.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { hashSync } from "bcryptjs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CACHE } from "../../../stacks/local/shell";
import { eventually } from "../../rig/lab";
import { dockerLogin, lockDigests } from "../../support/pinning";
import { command, fileOf, folderOf, run, succeed, writeFiles } from "../../support/run";
import { only, RELEASE } from "../../support/upstream";

const OCI = "application/vnd.oci.image";
const settings = { components: only({ certManager: true }) };
const digestOf = (content) => `sha256:${createHash("sha256").update(content).digest("hex")}`;
let registry, host;

/** Debian's package is only unpacked, because installing it would start a registry on every address. */
async function program() {
  const cwd = join(CACHE, "sandbox", "registry");
  const file = join(cwd, "usr/bin/docker-registry");
  if (existsSync(file)) return file;
  mkdirSync(cwd, { recursive: true });
  await succeed(run(["sh", "-c", "apt-get update -qq && apt-get download docker-registry"], { cwd }));
  await succeed(run(["dpkg", "--extract", readdirSync(cwd).find((name) => name.endsWith(".deb")), "."], { cwd }));
  return file;
}

async function send(method, path, body?, type = "application/octet-stream") {
  const headers = { authorization: `Basic ${btoa("ada:s3cret")}`, "content-type": type };
  const response = await fetch(new URL(path, `http://${host}`), { method, headers, body });
  if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
  return response;
}

/** Pushes an index of one image with no layers, and returns the index's digest. */
async function push(image, build) {
  const [, name, tag] = /^[^/]+\/(.*):(.*)$/.exec(image)!;
  const describe = (type, content) => ({
    mediaType: `${OCI}.${type}.v1+json`,
    digest: digestOf(content),
    size: content.length,
  });
  const config = JSON.stringify({ architecture: "amd64", os: "linux", author: `${name} ${build}` });
  const upload = (await send("POST", `/v2/${name}/blobs/uploads/`)).headers.get("location");
  await send("PUT", `${upload}&digest=${digestOf(config)}`, config);
  const put = async (type, reference, fields) => {
    const mediaType = `${OCI}.${type}.v1+json`;
    const content = JSON.stringify({ schemaVersion: 2, mediaType, ...fields });
    await send("PUT", `/v2/${name}/manifests/${reference ?? digestOf(content)}`, content, mediaType);
    return content;
  };
  const manifest = await put("manifest", undefined, { config: describe("config", config), layers: [] });
  const platform = { architecture: "amd64", os: "linux" };
  return digestOf(await put("index", tag, { manifests: [{ ...describe("manifest", manifest), platform }] }));
}

beforeAll(async () => {
  const free = createServer().listen(0, "127.0.0.1");
  await once(free, "listening");
  host = `127.0.0.1:${(free.address() as any).port}`;
  await once(free.close(), "close");
  const folder = folderOf({ htpasswd: `ada:${hashSync("s3cret", 4)}\n` });
  const auth = { htpasswd: { realm: "test", path: join(folder, "htpasswd") } };
  const storage = { filesystem: { rootdirectory: join(folder, "data") } };
  writeFiles(folder, { "config.yml": { version: 0.1, storage, http: { addr: host }, auth } });
  registry = run([await program(), "serve", join(folder, "config.yml")]).child;
  await eventually("the registry", () => send("GET", "/v2/").catch(() => undefined), 30);
});
afterAll(() => void registry?.kill());

test("a lock pins what the registry has, with the user's login, and holds when a tag moves", async () => {
  const login = dockerLogin(host, "s3cret");
  const config = fileOf({ ...RELEASE, ...settings, images: { registry: host } });
  const { images } = JSON.parse((await succeed(command(["images", "--json", "--config", config]))).stdout);
  expect((await lockDigests(host, settings, login)).stderr).toMatch(
    /cert-manager-webhook:\S+ .*404. It has no such image/,
  );
  const pushed = {};
  for (const { target } of images) pushed[target] = await push(target, 1);
  for (const docker of [{}, dockerLogin(host, "wrong")])
    expect(await lockDigests(host, settings, docker)).toMatchObject({
      status: 1,
      images: undefined,
      stderr: expect.stringContaining("401"),
    });

  const first = await lockDigests(host, settings, login);
  expect(first.images).toEqual(pushed);
  const webhook = Object.keys(pushed).find((name) => name.includes("webhook"))!;
  const moved = await push(webhook, 2);
  expect((await succeed(command(["render", "--config", fileOf(first.pinned)]))).stdout).toContain(
    `${webhook}@${pushed[webhook]}`,
  );
  expect((await lockDigests(host, settings, login)).images).toEqual({ ...pushed, [webhook]: moved });
});
