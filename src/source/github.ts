import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { KubeflowError } from "../errors";

/** The path holds from `src` and from `dist`, and only the compiled worker can be run. */
const WORKER = join(__dirname, "../../dist/source/download-worker.js");

/** Unpacks a repository into a folder and returns its commit. `needed` says what the download is for. */
export function downloadArchive(repository: string, ref: string, folder: string, needed: string): string {
  const base = (process.env.KUBEFLOW_GITHUB_URL || "https://github.com").replace(/\/$/, "");
  const url = `${base}/${repository}/archive/${ref.split("/").map(encodeURIComponent).join("/")}.tar.gz`;
  mkdirSync(folder, { recursive: true });
  // Pulumi's loader flags are for the program, not for this child.
  const env = {
    ...process.env,
    NODE_OPTIONS: process.env.NODE_OPTIONS?.replace(/--(require|import|loader)[ =]\S+/g, ""),
  };
  const { status, stdout, stderr, error } = spawnSync(process.execPath, ["--no-warnings", WORKER, url, folder], {
    encoding: "utf8",
    env,
  });
  if (status === 0) return stdout;
  throw new KubeflowError(
    `${needed}, and it could not be downloaded.`,
    `${url.replace(/\/\/[^/@]*@/, "//")}: ${error?.message ?? stderr.trim()}`,
    "Check the name and HTTPS_PROXY, or set KUBEFLOW_MIRROR to a folder made by `pulumi-kubeflow fetch`.",
  );
}
