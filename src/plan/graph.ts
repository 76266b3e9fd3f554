import { compareText, mustGet } from "../manifest";

export interface Edge {
  /** The node that must come first. */
  readonly key: string;
  readonly reason: string;
  readonly required: boolean;
}

/** A directed graph of opaque keys. Every method's result depends only on the order in which edges were added. */
export class Graph {
  private readonly edges = new Map<string, Map<string, Edge>>();

  /** The first reason given for a pair is kept. */
  add(node: string, edge: Edge): void {
    if (node === edge.key) return;
    const known = this.edges.get(node) ?? new Map<string, Edge>();
    this.edges.set(node, known);
    if (!known.has(edge.key)) known.set(edge.key, edge);
  }

  edgesOf(node: string): Edge[] {
    return [...(this.edges.get(node)?.values() ?? [])];
  }

  /** The given nodes and everything that they need. */
  closure(nodes: Iterable<string>): Set<string> {
    const reached = new Set(nodes);
    for (const node of reached) for (const key of this.edges.get(node)?.keys() ?? []) reached.add(key);
    return reached;
  }

  /** The edges of a node that no longer path implies. */
  reducedEdgesOf(node: string): Edge[] {
    const direct = this.edgesOf(node);
    if (direct.length < 2) return direct;
    const implied = this.closure(direct.flatMap(({ key }) => [...(this.edges.get(key)?.keys() ?? [])]));
    return direct.filter(({ key }) => !implied.has(key)).sort((left, right) => compareText(left.key, right.key));
  }

  /** The length of the longest path from each node, or a cycle as its links, ending at the node where it starts. */
  depths(nodes: Iterable<string>): { depths: Map<string, number> } | { cycle: Edge[] } {
    const depths = new Map<string, number>();
    for (const root of nodes) {
      if (depths.has(root)) continue;
      // An explicit stack, because a chain of some thousand objects would overflow the call stack.
      const stack = [{ via: { key: root, reason: "", required: true }, pending: this.edgesOf(root) }];
      const open = new Map([[root, 0]]);
      while (stack.length > 0) {
        const { via, pending } = stack[stack.length - 1];
        const next = pending.pop();
        if (!next) {
          depths.set(
            via.key,
            this.edgesOf(via.key).reduce((most, { key }) => Math.max(most, mustGet(depths, key) + 1), 0),
          );
          open.delete(via.key);
          stack.pop();
        } else if (open.has(next.key)) {
          return { cycle: [...stack.slice(mustGet(open, next.key) + 1).map((frame) => frame.via), next] };
        } else if (!depths.has(next.key)) {
          open.set(next.key, stack.length);
          stack.push({ via: next, pending: this.edgesOf(next.key) });
        }
      }
    }
    return { depths };
  }
}
