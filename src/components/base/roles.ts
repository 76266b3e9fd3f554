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

const READ = ["get", "list", "watch"];
const USERS_VERBS = { view: READ, edit: [...READ, "create", "update", "patch", "delete"] };

/**
 * Lets a profile's viewers read these kinds and its editors write them, through the roles that a component already adds
 * to theirs. Each kind is given by its CRD's name. `kubectl apply` needs `patch`, which upstream often leaves out.
 */
export function openToUsers(objects: readonly Manifest[], ...crdNames: string[]): void {
  const aggregated = objects.filter(
    ({ kind, metadata, rules }) =>
      kind === "ClusterRole" &&
      rules?.length > 0 &&
      Object.keys(metadata.labels ?? {}).some((label) => label.includes("/aggregate-to-kubeflow-")),
  );
  for (const [level, verbs] of Object.entries(USERS_VERBS)) {
    const roles = aggregated.filter(({ metadata }) => metadata.name.endsWith(`-${level}`));
    for (const [resource, ...domain] of crdNames.map((name) => name.split("."))) {
      const group = domain.join(".");
      const namesIt = ({ apiGroups, resources }: V1PolicyRule): boolean =>
        Boolean(apiGroups?.includes(group) && resources?.includes(resource));
      const role = roles.find(({ rules }) => rules.some(namesIt)) ?? roles.at(0);
      const held: string[] = role?.rules.filter(namesIt).flatMap((rule: V1PolicyRule) => rule.verbs) ?? [];
      const lacking = held.includes("*") ? [] : verbs.filter((verb) => !held.includes(verb));
      if (lacking.length > 0) role?.rules.push({ apiGroups: [group], resources: [resource], verbs: lacking });
    }
  }
}
