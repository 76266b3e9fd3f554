import type { Manifest, V1PolicyRule } from "../../manifest";

/** Takes every right on these resources from the roles that have this name. */
export function revoke(objects: readonly Manifest[], role: string, ...resources: string[]): void {
  for (const each of objects.filter(({ kind, metadata }) => /^(Cluster)?Role$/.test(kind) && metadata.name === role)) {
    each.rules = each.rules
      .map((rule: V1PolicyRule) => ({
        ...rule,
        resources: rule.resources?.filter((name) => !resources.includes(name)),
      }))
      .filter((rule: V1PolicyRule) => rule.resources?.length !== 0);
  }
}
