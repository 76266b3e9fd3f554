import { compareText, groupBy, idOf, isLongRunning, unique } from "../manifest";
import { Graph } from "./graph";
import type { Gate, Plan, Step } from "./model";

function idsOf({ steps }: Plan): (key: string) => string {
  const ids = new Map(steps.map(({ key, object }) => [key, idOf(object)]));
  return (key) => ids.get(key) ?? key;
}

function describeGate(gate: Gate): string {
  if (gate.type === "namespace") return `the namespace ${gate.namespace} exists`;
  if (gate.type === "secret") return `the Secret ${gate.namespace}/${gate.name} has the key ${gate.dataKey}`;
  if (gate.type === "lookup") return `the webhook sees ${gate.used}`;
  if (gate.type === "conversion") return `the conversion webhook of ${gate.crd} has its CA`;
  return `the webhook ${gate.name} ${gate.mark ? "injects" : "answers"} a dry run`;
}

export interface PlanData {
  objects: { id: string; component: string; needs: { id: string; reason: string }[]; gates: string[] }[];
  dropped: { id: string; needs: string; reason: string }[];
}

export function planData(plan: Plan): PlanData {
  const id = idsOf(plan);
  return {
    objects: plan.steps.map(({ key, component, needs, gates }) => ({
      id: id(key),
      component,
      needs: needs.map((edge) => ({ id: id(edge.key), reason: edge.reason })),
      gates: unique(gates.map(describeGate)),
    })),
    dropped: plan.dropped.map(({ key, edge }) => ({ id: id(key), needs: id(edge.key), reason: edge.reason })),
  };
}

export function describePlan(plan: Plan): string {
  const { objects, dropped } = planData(plan);
  const edges = objects.reduce((total, { needs }) => total + needs.length, 0);
  return [
    ...objects.flatMap(({ id, component, needs, gates }) => [
      `${id} (${component})`,
      ...needs.map((need) => `  after ${need.id}, which ${need.reason}`),
      ...gates.map((gate) => `  once ${gate}`),
    ]),
    ...dropped.map(
      ({ id, needs, reason }) => `Dropped, as it would close a cycle: ${id} after ${needs}, which ${reason}`,
    ),
    `${objects.length} objects, ${edges} edges, ${dropped.length} preferred edges dropped.`,
  ].join("\n");
}

/** Steps that take real time: pods starting, and certificates being issued. */
function isWait({ object }: Step): boolean {
  return isLongRunning(object) || object.apiVersion.startsWith("cert-manager.io/");
}

/** The route through the plan with the most waits on it. No install can be faster than these, one after another. */
export function longestChain({ steps }: Plan): string {
  const best = new Map<string, string[]>();
  const longest = (chains: string[][]): string[] =>
    chains.reduce((most, chain) => (chain.length > most.length ? chain : most), []);
  for (const step of steps) {
    const own = [
      ...unique(step.gates.map(describeGate)).slice(0, 1),
      ...(isWait(step) ? [`${idOf(step.object)} is ready`] : []),
    ];
    best.set(step.key, [...longest(step.needs.map(({ key }) => best.get(key) ?? [])), ...own]);
  }
  return longest([...best.values()])
    .map((wait, at) => `${at + 1}. ${wait}`)
    .join("\n");
}

/** A picture of the waits between workloads, in one box for each component. All objects would be unreadable. */
export function toMermaid({ steps }: Plan): string {
  const nearest = new Map<string, string[]>();
  const waits = new Graph();
  const shown = steps.filter(({ object }) => isLongRunning(object));
  const nodes = new Map(shown.map(({ key }, at) => [key, `n${at}`]));
  for (const { key, needs } of steps) {
    const before = unique(needs.flatMap((edge) => (nodes.has(edge.key) ? [edge.key] : (nearest.get(edge.key) ?? []))));
    nearest.set(key, before);
    if (nodes.has(key)) for (const first of before) waits.add(key, { key: first, reason: "", required: true });
  }
  const label = (text: string): string =>
    `["${text.replace(/[^\w ./:-]/g, (character) => `#${character.codePointAt(0)};`)}"]`;
  const boxes = [...groupBy(shown, ({ component }) => component)].sort(([left], [right]) => compareText(left, right));
  return [
    "flowchart LR",
    ...boxes.flatMap(([component, members], at) => [
      `  subgraph c${at}${label(component)}`,
      ...members.map(({ key, object }) => `    ${nodes.get(key)}${label(object.metadata.name)}`),
      "  end",
    ]),
    ...shown.flatMap(({ key }) =>
      waits.reducedEdgesOf(key).map((edge) => `  ${nodes.get(edge.key)} --> ${nodes.get(key)}`),
    ),
  ].join("\n");
}
