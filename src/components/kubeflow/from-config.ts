import * as pulumi from "@pulumi/pulumi";
import { isStructural, mustBePlain } from "../../config/check";
import { checkStackFile, clearArgsIn } from "../../config/file";
import { projectAbove, stackFileOf } from "../../config/project";
import { fromStackConfig } from "../../config/stack-config";
import { forPulumi } from "../../engine/outputs";
import { isConfigSecret } from "../../engine/sdk-internals";
import { cached, type Loose, mapLeaves, type Path } from "../../manifest";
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

/** Checks the stack's file, and gives what it has in the clear. */
function readStackFile(namespace: string): Loose {
  try {
    const file = stackFileOf(pulumi.getStack(), projectAbove(pulumi.getRootDirectory() || "."));
    if (file) checkStackFile(file, namespace);
    return file && clearArgsIn(file, namespace);
  } catch (error) {
    throw forPulumi(error);
  }
}

/**
 * `Kubeflow`'s arguments from the stack's config: every key of one namespace, `kubeflow` by default.
 *
 * Pulumi says only that a top-level key has a secret somewhere in it. Each value under such a key is therefore kept
 * secret, except those that the stack's file has in the clear, those that must be plain and those that name an object.
 */
export function argsFromConfig(namespace = "kubeflow"): KubeflowArgs {
  const clear = readStackFile(namespace);
  const args = fromStackConfig(pulumi.runtime.allConfig(), namespace);
  const verdicts = new Map<string, boolean>();
  const isSecret = (value: string, path: Path): boolean =>
    isConfigSecret(`${namespace}:${path[0]}`) &&
    path.reduce((holder, key) => holder?.[key], clear) !== value &&
    !isStructural(path) &&
    cached(verdicts, settingOf(path), () => takesOutputAt(args, path));
  return mapLeaves(args, (value, path) =>
    typeof value === "string" && isSecret(value, path) && !mustBePlain(path, value) ? pulumi.secret(value) : value,
  );
}
