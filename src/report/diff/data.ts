import { type Blueprint, ownObjects, ownSteps } from "../../blueprint/blueprint";
import { classless, groupBy, idOf, isCrd, isReplacement, type Manifest, servedVersions } from "../../manifest";
import type { Compared } from "./changes";
import { code, listOf } from "./text";

const LEAST_FIRST = ["CustomResourceDefinition", "Namespace", "PersistentVolumeClaim"];

/** A sentence for each way in which a run would lose data. What users have made is not known without a cluster. */
export function dataAtRisk(compared: readonly Compared[], base: Blueprint, head: Blueprint): string[] {
  const { protectData, allowDelete = [] } = head.common;
  const outliving = new Set(ownSteps(base).flatMap((step) => (base.catalog.outlives(step) ? step.object : [])));
  const byNamespace = groupBy(ownObjects(base), ({ metadata }) => metadata.namespace ?? "");
  const verdict = (object: Manifest, condition = ""): string => {
    if (!protectData) return "`protectData` is off.";
    if (allowDelete.includes(idOf(object))) return "`allowDelete` consents.";
    return `\`up\` refuses${condition}, unless \`allowDelete\` names it.`;
  };
  // A long report is cut, so the worst loss comes first.
  const rankOf = ({ before }: Compared): number =>
    before && base.catalog.makesNamespace(before) ? LEAST_FIRST.length : LEAST_FIRST.indexOf(before?.kind ?? "");
  const byWeight = compared.toSorted((left, right) => rankOf(right) - rankOf(left));
  const losses = byWeight.flatMap(({ change: { action, id }, before, after }): string[] => {
    if (!before || action === "update" || outliving.has(before)) return [];
    if (before.kind === "PersistentVolumeClaim" && after && !isReplacement(classless(before), classless(after)))
      return after.spec.storageClassName
        ? [`${code(id)} cannot change its class. If it has another, \`up\` refuses, whatever \`allowDelete\` says.`]
        : [];
    if (before.kind === "PersistentVolumeClaim")
      return [`${code(id)} is ${action}d, with its data. ${verdict(before)}`];
    if (isCrd(before))
      return [
        `${code(id)} is deleted, with every ${code(before.spec.names.kind)}. ${verdict(before, " while any exists")}`,
      ];
    const isMaker = base.catalog.makesNamespace(before);
    if (!isMaker && before.kind !== "Namespace") return [];
    const declared = (byNamespace.get(before.metadata.name) ?? []).map(
      ({ kind, metadata }) => `${kind}/${metadata.name}`,
    );
    const contents = isMaker
      ? "its namespace and all its notebooks, volumes, jobs, models and Secrets"
      : "all that is in it";
    const ours = declared.length > 0 ? ` Declared there: ${listOf(declared)}.` : "";
    return [
      `${code(id)} is deleted, with ${contents}.${ours} ${verdict(before, isMaker ? "" : " while it holds others' objects")}`,
    ];
  });
  const versions = compared.flatMap(({ change, before, after }) => {
    if (!before || !after || !isCrd(after)) return [];
    const dropped = servedVersions(before).filter((each) => !servedVersions(after).includes(each));
    const removed = change.lines.filter((line) => /^- v\w+\.[^:]*$/.test(line)).map((line) => line.slice(2));
    return [
      ...(dropped.length > 0 ? [`${code(change.id)} no longer serves ${listOf(dropped)}.`] : []),
      ...(removed.length > 0 ? [`${code(change.id)} loses the fields ${listOf(removed, 3)}.`] : []),
    ];
  });
  const [old, next] = [base, head].map(({ results }) =>
    [...results.values()].flatMap(({ externalData = [] }) => externalData),
  );
  const left = old
    .filter((each) => !next.includes(each))
    .map((each) => `${code(each)} is no longer used, and its data is not copied.`);
  return [...losses, ...left, ...versions];
}
