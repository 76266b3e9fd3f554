import { groupBy, isLongRunning, type Manifest } from "../../manifest";
import type { Compared } from "./changes";
import { code, listOf } from "./text";

function stopsBeforeItStarts({ kind, spec }: Manifest): boolean {
  return spec.strategy?.type === "Recreate" || (kind === "StatefulSet" && (spec.replicas ?? 1) === 1);
}

/** A sentence for each kind of interruption, and one for each component whose pods are only rolled. */
export function restarts(compared: readonly Compared[]): string[] {
  const effects = compared.flatMap(({ change, before, after }) => {
    if (!before || !isLongRunning(before)) return [];
    const isRolled = change.lines.some((line) => /^[-+!] spec\.template\./.test(line));
    const isStopped = !after || (after.spec.replicas === 0 && before.spec.replicas !== 0);
    const isDown = change.action === "replace" || (isRolled && after && stopsBeforeItStarts(after));
    const effect = isStopped ? "stopped" : isDown ? "down" : isRolled && "rolled";
    return effect ? [{ effect, component: change.component, name: before.metadata.name }] : [];
  });
  const having = (effect: string): typeof effects => effects.filter((each) => each.effect === effect);
  const sentence = (start: string, members: typeof effects): string[] =>
    members.length > 0
      ? [
          `${start}: ${listOf(
            members.map(({ name }) => name),
            12,
          )}.`,
        ]
      : [];
  return [
    ...sentence("Down until the new pod is ready", having("down")),
    ...sentence("Stopped", having("stopped")),
    ...[...groupBy(having("rolled"), ({ component }) => component)].flatMap(([component, members]) =>
      sentence(`Restarted in ${code(component)}`, members),
    ),
  ];
}
