import { coerce, lt } from "semver";
import type { ComponentKey } from "../../config/component-schema";
import { type Check, error } from "./check";

/** The oldest Kubernetes that each project supports in release 26.03. Knative exits on anything older. */
const OLDEST: Partial<Record<ComponentKey, string>> = {
  knative: "1.33",
  certManager: "1.31",
  istio: "1.31",
  trainer: "1.31",
};
const OLDEST_FOR_ANY = "1.29";

/** Vendors append text that semver reads as a pre-release, such as `-eks-abc`, so only the number is judged. */
export function minorVersionOf({
  gitVersion,
  major,
  minor,
}: {
  gitVersion?: string;
  major?: string;
  minor?: string;
}): string | undefined {
  const version = coerce(gitVersion) ?? coerce(`${major}.${minor}`);
  const stated = version?.major ? version : coerce(`${major}.${minor}`);
  return stated ? `${stated.major}.${stated.minor}` : undefined;
}

export const version: Check = async ({ cluster, blueprint }) => {
  const info = await cluster.read("/version");
  const actual = minorVersionOf(info ?? {});
  if (!actual)
    return [
      {
        severity: "warning",
        problem: "The cluster does not state its version.",
        fix: "Check it against docs/settings.md.",
      },
    ];
  const isTooNew = (needed: string): boolean => lt(`${actual}.0`, `${needed}.0`);
  const installed = new Set(
    blueprint.plan.steps
      .filter(({ external, object }) => !external && object.kind === "Deployment")
      .map(({ component }) => component),
  );
  const problem = (who: string, needed: string): string =>
    `${who} needs Kubernetes ${needed} or later, and the cluster runs ${info.gitVersion ?? actual}.`;
  return [
    ...(isTooNew(OLDEST_FOR_ANY) ? [error(problem("Kubeflow", OLDEST_FOR_ANY), "Upgrade the cluster.")] : []),
    ...Object.entries(OLDEST)
      .filter(([key, needed]) => installed.has(key) && isTooNew(needed))
      .map(([key, needed]) =>
        error(problem(key, needed), `Upgrade the cluster, or set \`components.${key}\` to false.`),
      ),
  ];
};
