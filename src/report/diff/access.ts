import { type Blueprint, ownObjects } from "../../blueprint/blueprint";
import { groupBy, groupOf, type Manifest, type RbacV1Subject, unique, type V1PolicyRule } from "../../manifest";
import { RBAC } from "../../plan/object-index";
import type { Compared } from "./changes";
import { code, listOf } from "./text";

const POLICY =
  /^(AuthorizationPolicy|RequestAuthentication|PeerAuthentication|NetworkPolicy|ValidatingAdmissionPolicy(Binding)?)$/;
/** With a right on one of these, its holder can come by other rights. */
const SENSITIVE = /^(\*|secrets|pods\/exec|serviceaccounts\/token|(cluster)?role(binding)?s|\w+webhookconfigurations)$/;

/** What each holder has, as texts that are the same whenever the access is. */
type Holdings = Map<string, Set<string>>;

function holdingsOf(pairs: readonly (readonly [string, string])[]): Holdings {
  return new Map(
    [...groupBy(pairs, ([holder]) => holder)].map(([holder, own]) => [holder, new Set(own.map(([, each]) => each))]),
  );
}

/** An account counts where the user wrote its binding. The rights of upstream's own are told by component. */
function rolesOfPeople(blueprint: Blueprint): Holdings {
  const bound = ownObjects(blueprint).flatMap((object): [string, string][] => {
    const { metadata, spec, subjects = [], roleRef } = object;
    if (blueprint.catalog.makesNamespace(object))
      return spec?.owner ? [[spec.owner.name, `owner of ${metadata.name}`]] : [];
    const role = `${roleRef?.name} in ${metadata.namespace ?? "every namespace"}`;
    const all: RbacV1Subject[] = groupOf(object) === RBAC ? subjects : [];
    return all.flatMap(({ kind, name, namespace = metadata.namespace }): [string, string][] => {
      if (kind !== "ServiceAccount") return [[name, role]];
      return blueprint.isAuthored(object) ? [[`${kind}/${namespace}/${name}`, role]] : [];
    });
  });
  return holdingsOf([...[...blueprint.results.values()].flatMap(({ grants = [] }) => grants), ...bound]);
}

function rightsIn({ rules }: Manifest): string[] {
  return ((rules ?? []) as V1PolicyRule[]).flatMap(({ resources, nonResourceURLs = [], resourceNames, verbs }) =>
    (resources ?? nonResourceURLs).flatMap((resource) =>
      verbs.flatMap((verb) => (resourceNames ?? [""]).map((name) => `${resource} ${verb} ${name}`)),
    ),
  );
}

/** By component: what its roles allow, and what the roles that it binds allow. An upgrade that renames a role changes neither. */
function rightsOfComponents(blueprint: Blueprint): Holdings {
  const { steps, index } = blueprint.plan;
  const pairs = steps
    .filter(({ object, external }) => !external && groupOf(object) === RBAC)
    .flatMap(({ object, component }) => {
      const { roleRef, metadata, kind } = object;
      const where = metadata.namespace ?? "";
      if (!roleRef) return rightsIn(object).map((right) => [component, `${right} ${where}`] as const);
      const isKnown =
        index.get(RBAC, roleRef.kind, roleRef.kind === "Role" ? where : undefined, roleRef.name).length > 0;
      return isKnown ? [] : [[component, `* ${kind} ${roleRef.name} ${where}`] as const];
    });
  return holdingsOf(pairs);
}

function describe(old: Holdings, next: Holdings, list: (texts: string[]) => string): string[] {
  return unique([...next.keys(), ...old.keys()]).flatMap((holder) => {
    const only = (these: Holdings, others: Holdings): string[] =>
      [...(these.get(holder) ?? [])].filter((each) => !others.get(holder)?.has(each));
    const parts = Object.entries({ gains: only(next, old), loses: only(old, next) }).filter(
      ([, texts]) => texts.length > 0,
    );
    return parts.length > 0
      ? `${code(holder)} ${parts.map(([verb, texts]) => `${verb} ${list(texts)}`).join("; ")}.`
      : [];
  });
}

function rightsOn(rights: string[]): string {
  const resources = unique(rights.map((right) => right.split(" ")[0]));
  return `rights on ${listOf(
    resources.sort((left, right) => Number(SENSITIVE.test(right)) - Number(SENSITIVE.test(left))),
    4,
  )}`;
}

/** A sentence for each person whose roles change, and for each component whose rights or policies do. */
export function accessChanges(compared: readonly Compared[], base: Blueprint, head: Blueprint): string[] {
  const changes = compared.map(({ change }) => change);
  const policies = changes.filter(({ id, labelsOnly }) => POLICY.test(id.split("/")[0]) && !labelsOnly);
  const rebound = compared.filter(
    ({ change, after }) => after?.roleRef && change.action !== "create" && !change.labelsOnly,
  );
  const byAction = [...groupBy(policies, ({ action }) => action)];
  return [
    ...describe(rolesOfPeople(base), rolesOfPeople(head), (texts) => listOf(texts, 12)),
    ...describe(rightsOfComponents(base), rightsOfComponents(head), rightsOn),
    ...(rebound.length > 0
      ? [`Bindings with other subjects or roles: ${listOf(rebound.map(({ change }) => change.id))}.`]
      : []),
    ...byAction.map(([action, members]) => `Policies to ${action}: ${listOf(members.map(({ id }) => id))}.`),
  ];
}
