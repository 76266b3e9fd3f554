import * as pulumi from "@pulumi/pulumi";
import { isLongRunning, mustGet, unique } from "../../manifest";
import type { Decision } from "../decide";
import type { Values } from "../values";

/** Says how a run stands through Pulumi's status lines, of which each resource has one. */
export class Progress {
  private readonly workloads: readonly Decision[];
  private readonly ready = new Set<Decision>();

  constructor(
    decisions: Iterable<Decision>,
    private readonly root: pulumi.Resource,
    private readonly parents: ReadonlyMap<string, pulumi.Resource>,
    private readonly values: Values,
  ) {
    this.workloads = [...decisions].filter(({ object }) => isLongRunning(object));
  }

  lineOf(resource: pulumi.Resource): (text: string) => void {
    return (text) => void pulumi.log.info(this.values.redactor.text(text), resource, undefined, true);
  }

  /** Counts a workload as ready once its wait is over. With no wait nothing is shown, so a run with no change is quiet. */
  async count(decision: Decision, wait: Promise<void> | undefined): Promise<void> {
    if (!isLongRunning(decision.object)) return wait;
    const parent = mustGet(this.parents, decision.parent);
    if (wait) this.show(parent);
    await wait;
    this.ready.add(decision);
    if (wait) for (const component of unique([parent, this.root])) this.show(component);
  }

  private show(component: pulumi.Resource): void {
    const all = this.workloads.filter(({ parent }) => [this.root, this.parents.get(parent)].includes(component));
    this.lineOf(component)(`${all.filter((each) => this.ready.has(each)).length} of ${all.length} workloads are ready`);
  }
}
