import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { commitOf, PROFILE_SCRIPT } from "../../stacks/local/mirror";
import { suppliedFolder } from "../../stacks/local/supplied";
import { PROFILE_SCRIPT as PLACEHOLDER } from "./profile-script";

/** The programs without which a notebook, a pipeline or a prediction cannot run, by the names of their images. */
const NEEDED = `
  central-dashboard kfam profile-controller notebook-controller jupyter-scipy jupyter-web-app volumes-web-app tensorboards-web-app
  kfp-api-server kfp-persistence-agent kfp-driver kfp-launcher kfp-frontend ml_metadata_store_server
  kfp-metadata-writer workflow-controller argoexec metacontroller k8s node
  kserve-controller kserve-storage-initializer sklearnserver models-web-app net-istio-cmd-controller net-istio-cmd-webhook
`.match(/\S+/g)!;

export function suppliedPrograms() {
  const folder = suppliedFolder();
  if (!folder) return [];
  const inBin = existsSync(join(folder, "bin")) ? readdirSync(join(folder, "bin")).map((name) => `bin/${name}`) : [];
  return [...readdirSync(folder), ...inBin].filter((name) => {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    return stats?.isFile() && stats.mode & 0o111;
  });
}

export function hasRealScript() {
  const mirror = process.env.KUBEFLOW_MIRROR;
  if (!mirror) return true;
  const file = join(mirror, "kubeflow/community-distribution", commitOf(mirror, "26.03")!, PROFILE_SCRIPT);
  return existsSync(file) && readFileSync(file, "utf8") !== PLACEHOLDER;
}

/** Those of a few programs that are not supplied. */
export const lackingOf = (...names) =>
  names.filter((name) => !(name === "sync.py" ? hasRealScript() : suppliedPrograms().includes(name)));

/** Those that are not supplied, of the programs that every job needs and of `more`. */
export const lacking = (...more) => lackingOf(...NEEDED, ...more, "sync.py");
