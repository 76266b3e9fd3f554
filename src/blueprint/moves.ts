import { type Manifest, unique } from "../manifest";
import { relocate } from "../transform/relocate";
import type { Blueprint } from "./blueprint";
import type { Move } from "./spec";

function movesOf({ results }: Blueprint): (Move & { component: string; claim: Manifest })[] {
  return [...results].flatMap(([component, { moved }]) => {
    const claim = moved?.objects.find(
      ({ kind, metadata }) => kind === "PersistentVolumeClaim" && metadata.namespace === moved.to,
    );
    return moved?.mayStay && claim ? [{ ...moved, component, claim }] : [];
  });
}

/**
 * A claim cannot change namespace, so a component whose claim is already in its former one must stay there. This gives
 * another blueprint in which it does, and a warning for each such component.
 */
export async function keepClaimsInPlace(
  given: Blueprint,
  find: (claim: Manifest) => Promise<Manifest | undefined>,
): Promise<{ blueprint: Blueprint; warnings: { problem: string; fix: string }[] }> {
  const staying: string[] = [];
  for (const { component, claim, from } of movesOf(given))
    if (await find({ ...claim, metadata: { ...claim.metadata, namespace: from } })) staying.push(component);
  if (staying.length === 0) return { blueprint: given, warnings: [] };
  const blueprint = given.copy();
  const moves = movesOf(blueprint).filter(({ component }) => staying.includes(component));
  for (const { component, objects, from, to } of moves) {
    // Later settings add objects beside these, such as a disruption budget.
    const beside = blueprint.plan.steps.filter(
      (step) => step.component === component && step.object.metadata.namespace === to,
    );
    relocate(unique([...objects, ...beside.map(({ object }) => object)]), to, from);
    for (const gate of beside.flatMap(({ secretGates = [] }) => secretGates)) gate.namespace = from;
  }
  const warnings = moves.map(({ component, from, to }) => ({
    problem: `${component} stays in ${from}, where its data is, though a new install would go to ${to}.`,
    fix: `Set its \`namespace\` to ${from} to say so. To move it, see docs/guides/remove.md.`,
  }));
  return { blueprint, warnings };
}
