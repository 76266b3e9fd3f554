import * as pulumi from "@pulumi/pulumi";
import type { KubeflowArgs } from "../config/component-args";
import { kubeflowSchema } from "../config/schema";
import { fromStackConfig } from "../config/stack-config";
import { mapLeaves, type Path } from "../manifest/walk";

function takesOutputAt(args: unknown, path: Path): boolean {
  const probe = mapLeaves(args, (value, at) => (at.join("\n") === path.join("\n") ? Symbol("an Output") : value));
  const prefix = (issuePath: PropertyKey[]): boolean => issuePath.every((key, at) => key === path[at]);
  return !kubeflowSchema.safeParse(probe).error?.issues.some((issue) => prefix(issue.path));
}

/**
 * `Kubeflow`'s arguments from the stack's config: every key of one namespace, `kubeflow` by default.
 *
 * Pulumi says only that a top-level key has a secret somewhere in it. Each value under such a key is therefore kept
 * secret, except those that must be plain and those that name an object.
 */
export function argsFromConfig(namespace = "kubeflow"): KubeflowArgs {
  const args = fromStackConfig(pulumi.runtime.allConfig(), namespace);
  const secretKeys: string[] = JSON.parse(process.env.PULUMI_CONFIG_SECRET_KEYS ?? "[]");
  return mapLeaves(args, (value, path) => {
    const isIdentity = ["apiVersion", "kind", "op", "path"].includes(String(path.at(-1))) || (["name", "namespace"].includes(String(path.at(-1))) && !path.includes("data") && !path.includes("stringData"));
    const isSecret = typeof value === "string" && secretKeys.includes(`${namespace}:${path[0]}`) && !isIdentity && takesOutputAt(args, path);
    return isSecret ? pulumi.secret(value) : value;
  });
}
