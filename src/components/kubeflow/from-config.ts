import { existsSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { isStructural, mustBePlain } from "../../config/check";
import { checkStackFile } from "../../config/file";
import { fromStackConfig } from "../../config/stack-config";
import { forPulumi } from "../../engine/outputs";
import { isConfigSecret } from "../../engine/sdk-internals";
import { cached, mapLeaves, type Path } from "../../manifest";
import { type KubeflowArgs, kubeflowSchema } from "./settings";

/**
 * A key that is the same for all values that one schema checks, so that each schema is tried once however long the
 * lists are.
 */
function settingOf(path: Path): string {
  const steps = path.map((key) => (typeof key === "number" ? "" : key));
  const freeForm = steps.findIndex((key, at) => at > 1 && ["patch", "objects", "config", "spec"].includes(key));
  return (freeForm < 0 ? steps : steps.slice(0, freeForm + 1)).join("\n");
}

function takesOutputAt(args: unknown, path: Path): boolean {
  const trial = mapLeaves(args, (value, at) => (at.join("\n") === path.join("\n") ? Symbol("an Output") : value));
  return !kubeflowSchema
    .safeParse(trial)
    .error?.issues.some((issue) => issue.path.every((key, at) => key === path[at]));
}

/**
 * `Kubeflow`'s arguments from the stack's config: every key of one namespace, `kubeflow` by default.
 *
 * Pulumi says only that a top-level key has a secret somewhere in it. Each value under such a key is therefore kept
 * secret, except those that must be plain and those that name an object.
 */
export function argsFromConfig(namespace = "kubeflow"): KubeflowArgs {
  const file = `Pulumi.${pulumi.getStack()}.yaml`;
  try {
    if (existsSync(file)) checkStackFile(file, namespace);
  } catch (error) {
    throw forPulumi(error);
  }
  const args = fromStackConfig(pulumi.runtime.allConfig(), namespace);
  const verdicts = new Map<string, boolean>();
  const isSecret = (path: Path): boolean =>
    isConfigSecret(`${namespace}:${path[0]}`) &&
    !isStructural(path) &&
    cached(verdicts, settingOf(path), () => takesOutputAt(args, path));
  return mapLeaves(args, (value, path) =>
    typeof value === "string" && isSecret(path) && !mustBePlain(path, value) ? pulumi.secret(value) : value,
  );
}
