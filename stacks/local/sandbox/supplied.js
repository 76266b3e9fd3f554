// Runs the programs that the user supplies, from the folder that KUBEFLOW_SANDBOX_PROGRAMS names.
const fs = require("node:fs");
const path = require("node:path");

const SHELL = /(^|\/)(ba)?sh$/;

/**
 * The executable in `folder` that is named after an image. The name is the end of the image's path with hyphens for
 * slashes, and the longest one wins: `net-istio-cmd-webhook` comes before `cmd-webhook` and `webhook`. A name that ends with
 * a tag, as `seaweedfs-4.00` does, is for that tag alone, and comes first.
 */
function suppliedFor(image, folder) {
  if (!folder) return undefined;
  const parts = image.replace(/(:[^/]*)?(@.*)?$/, "").split("/");
  const files = parts.map((_, at) => path.join(folder, parts.slice(at).join("-")));
  const tag = /:([^/:@]+)(@|$)/.exec(image)?.[1];
  return [...(tag ? files.map((file) => `${file}-${tag}`) : []), ...files].find(isExecutable);
}

function isExecutable(file) {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  return Boolean(stats?.isFile() && stats.mode & 0o111);
}

/**
 * A container's command and arguments, with `file` in place of the image's own program. A shell stays. So do the commands
 * that Argo and Pipelines put in front of a task's, which come from a volume and end with `--`.
 */
function commandFor({ command = [], args = [], volumeMounts = [] }, file) {
  const words = [...(command.length > 0 ? command : [file]), ...args];
  const isMounted = (word) => volumeMounts.some(({ mountPath }) => word?.startsWith(`${mountPath}/`));
  let at = 0;
  while (isMounted(words[at]) && words.includes("--", at)) at = words.indexOf("--", at) + 1;
  return SHELL.test(words[at]) ? words : words.with(at, file);
}

function runSupplied(container, file) {
  Object.assign(container, { command: commandFor(container, file), args: undefined });
  // Trainer's SDK sends a shell script that saves the user's code in the working directory.
  if (SHELL.test(container.command[0])) container.workingDir = "/tmp";
  seeSupplied(container, path.dirname(file));
}

/** Spark's operator runs `$SPARK_HOME/bin/spark-submit`, which its image has. */
function supplySparkSubmit(container, folder) {
  if (!folder || !isExecutable(path.join(folder, "bin/spark-submit"))) return;
  container.env = [{ name: "SPARK_HOME", value: folder }, ...(container.env ?? [])];
  seeSupplied(container, folder);
}

function seeSupplied(container, folder) {
  container.env = [
    { name: "PATH", value: `${folder}/bin:/bin` },
    { name: "HOME", value: "/tmp" },
    // Amazon's clients would otherwise ask a cloud's metadata address for credentials.
    { name: "AWS_EC2_METADATA_DISABLED", value: "true" },
    ...(container.env ?? []),
  ];
}

module.exports = { commandFor, runSupplied, suppliedFor, supplySparkSubmit };
