import { KubeflowError } from "../errors";
import { append, compareText, idOf, keyOf, type Manifest, mustGet, unique } from "../manifest";
import { type Edge, Graph } from "./graph";
import type { Facts, Gate, Owned, Plan, Step } from "./model";
import { ObjectIndex } from "./object-index";
import type { Need, ServiceNeed } from "./rule";
import { RULES } from "./rules";

export interface PlanInput {
  readonly objects: readonly Owned[];
  /** Steps planned earlier. They can be needed, and gain no needs. */
  readonly settled?: readonly Step[];
  readonly facts: Facts;
}

export interface FullPlan extends Plan {
  /** Every edge, before reduction. */
  readonly graph: Graph;
  readonly index: ObjectIndex;
}

/** Derives the order from the manifests. The result does not depend on the order of the input. */
export function plan({ objects, settled = [], facts }: PlanInput): FullPlan {
  const sorted = sortedByKey(objects);
  const index = new ObjectIndex(
    sortedByKey([...settled, ...objects]).map(({ entry }) => entry),
    facts,
  );
  const own = sorted.filter(({ entry }) => !entry.external);
  const ownKeys = new Set(own.map(({ key }) => key));
  const graph = new Graph();
  for (const step of settled) for (const edge of step.needs) graph.add(step.key, edge);

  const link = (key: string, first: Manifest, reason: string, required = true): void => {
    if (!index.ownerOf(first).external) graph.add(key, { key: keyOf(first), reason, required });
  };
  const depths = (): Map<string, number> => {
    const result = graph.depths(ownKeys);
    if ("depths" in result) return result.depths;
    throw cycleError(result.cycle, new Map(own.map(({ key, entry }) => [key, entry.object])));
  };
  const needs = own.flatMap(({ key, entry }) =>
    RULES.flatMap((rule) => rule(entry.object, index)).map((need: Need) => ({ key, object: entry.object, need })),
  );

  const byService = new Map<string, { key: string; object: Manifest; need: ServiceNeed }[]>();
  for (const { key, object, need } of needs) {
    if (need.strength === "required") link(key, need.first, need.reason);
    if (need.strength === "service") append(byService, need.service, { key, object, need });
  }
  depths();

  const gates = new Map<string, Gate[]>();
  for (const service of [...byService.keys()].sort(compareText)) {
    const users = mustGet(byService, service);
    const exempt = graph.closure(unique(users.flatMap(({ need }) => need.first)).map(keyOf));
    for (const { key, object, need } of users) {
      if (!exempt.has(key)) {
        for (const first of need.first) link(key, first, need.reason);
        if (need.gate) append(gates, key, need.gate);
      } else if (need.blocker && ownKeys.has(keyOf(need.blocker)) && !graph.closure([key]).has(keyOf(need.blocker))) {
        link(keyOf(need.blocker), object, "is needed by the backend, which could not yet admit it");
      }
    }
  }

  const dropped: { key: string; edge: Edge }[] = [];
  for (const { key, need } of needs) {
    if (need.strength !== "preferred") continue;
    const first = keyOf(need.first);
    if (graph.closure([first]).has(key))
      dropped.push({ key, edge: { key: first, reason: need.reason, required: false } });
    else link(key, need.first, need.reason, false);
  }

  const depthOf = depths();
  const steps = sorted.map(({ key, entry }): Step => {
    const needs = graph.reducedEdgesOf(key);
    return { ...entry, key, needs, gates: gates.get(key) ?? [], depth: depthOf.get(key) ?? 0 };
  });
  return { steps: steps.sort((left, right) => left.depth - right.depth), dropped, graph, index };
}

function sortedByKey(entries: readonly Owned[]): { key: string; entry: Owned }[] {
  return entries
    .map((entry) => ({ key: keyOf(entry.object), entry }))
    .sort((left, right) => compareText(left.key, right.key));
}

function cycleError(cycle: Edge[], objects: Map<string, Manifest>): KubeflowError {
  const id = (edge: Edge): string => idOf(mustGet(objects, edge.key));
  return new KubeflowError(
    "These objects need each other, so none of them can be sent first:",
    id(cycle[cycle.length - 1]),
    ...cycle.map((edge) => `-> needs ${id(edge)}, which ${edge.reason}`),
    "Remove one of these links, in your own manifests or with `patches`.",
  );
}
