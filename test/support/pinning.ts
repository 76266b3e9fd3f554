import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { command, fileOf, folderOf } from "./run";
import { RELEASE } from "./upstream";

export const dockerLogin = (host, password) => ({ auths: { [host]: { auth: btoa(`ada:${password}`) } } });

/** Runs `lock --digests` on a config whose images all come from one registry, as a user with this Docker config. */
export async function lockDigests(host, settings, docker = {}, env = {}) {
  const folder = folderOf({ "config.json": docker });
  const out = join(folder, "kubeflow.lock.json");
  const config = { ...settings, images: { registry: host, ...settings.images } };
  const named = RELEASE.lock ? RELEASE : { release: "26.03" };
  const result = await command(["lock", "--digests", "--config", fileOf({ ...named, ...config }), "--out", out], {
    env: { DOCKER_CONFIG: folder, ...env },
  });
  const images = existsSync(out) ? JSON.parse(readFileSync(out, "utf8")).images : undefined;
  return { ...result, images, pinned: { ...config, lock: out } };
}
