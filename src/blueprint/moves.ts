import { type Manifest, unique } from "../manifest";
import { relocate } from "../transform/relocate";
import type { Blueprint } from "./blueprint";

/**
 * A claim cannot change namespace, so a component whose claim is already in its former one is put back there. The
 * objects are changed in place, before anything has been read or written on their account. Returns a warning for each.
 */
export async function keepClaimsInPlace(
  { results, plan }: Blueprint,
  find: (claim: Manifest) => Promise<Manifest | undefined>,
): Promise<{ problem: string; fix: string }[]> {
  const warnings: { problem: string; fix: string }[] = [];
  for (const { objects, from, to } of [...results.values()].flatMap(({ moved }) => (moved?.mayStay ? moved : []))) {
    const claim = objects.find(({ kind, metadata }) => kind === "PersistentVolumeClaim" && metadata.namespace === to);
    const owned = claim && plan.index.ownerOf(claim);
    if (!owned || !(await find({ ...claim, metadata: { ...claim.metadata, namespace: from } }))) continue;
    // Later settings add objects beside these, such as a disruption budget.
    const beside = plan.steps.filter(
      ({ component, object }) => component === owned.component && object.metadata.namespace === to,
    );
    relocate(unique([...objects, ...beside.map(({ object }) => object)]), to, from);
    for (const gate of beside.flatMap(({ secretGates = [] }) => secretGates)) gate.namespace = from;
    warnings.push({
      problem: `${owned.component} stays in ${from}, where its data is, though a new install would go to ${to}.`,
      fix: `Set its \`namespace\` to ${from} to say so. To move it, see docs/day-two.md.`,
    });
  }
  return warnings;
}
