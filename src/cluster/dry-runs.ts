import { isDeepStrictEqual } from "node:util";
import { cached, crdVersionsOf, keyOf, type Manifest, podTemplateOf } from "../manifest";
import type { Gate, Step } from "../plan/model";
import type { ObjectIndex } from "../plan/object-index";
import type { Cluster } from "./cluster";
import { liveConflict } from "./conflict";
import type { Inventory } from "./inventory";
import { look } from "./poll";
import { probe } from "./probe";

/** A CRD's schemas, or the images of a webhook's backend. A change to these changes which objects are accepted. */
function standardOf(judge: Manifest): unknown {
  const containers = podTemplateOf(judge)?.spec.containers;
  return containers?.map(({ image }) => image) ?? crdVersionsOf(judge).map(({ name, schema }) => [name, schema]);
}

/**
 * Whether the provider created the object by a POST. It hands such fields to our manager only in a real update, so a dry
 * run keeps those that the new version drops.
 */
function wasPosted(live: Manifest | undefined): boolean {
  const entries = live?.metadata.managedFields ?? [];
  return entries.some(({ manager, operation }) => operation === "Update" && manager?.startsWith("pulumi-"));
}

/**
 * The provider previews a write by a dry run against the cluster as it is. This finds those that would fail only because
 * the steps before them have not been taken, and so would block an `up` that is sound.
 */
export class DryRuns {
  private readonly answers = new Map<string, Promise<boolean>>();

  constructor(
    private readonly cluster: Cluster,
    private readonly inventory: Inventory,
    private readonly index: ObjectIndex,
  ) {}

  /** `bound` gives the object with its values in place, or nothing while one is unknown. */
  async isHopeless({ object, gates }: Step, bound: () => Promise<Manifest | undefined>): Promise<boolean> {
    if (this.inventory.find(object)) {
      // A replacement's dry run is a create, which fails because the old object is still there.
      if (await liveConflict(this.inventory, object)) return true;
    } else if ((await Promise.all(gates.map((gate) => this.isClosed(gate)))).some(Boolean)) return true;

    const backends = gates.flatMap((gate) => (gate.type === "webhook" ? gate.backends : []));
    const judges = [this.index.kinds.crdOf(object) ?? [], backends].flat();
    const hasOldJudge = (await Promise.all(judges.map((judge) => this.isUpgraded(judge)))).some(Boolean);
    if (!hasOldJudge && !wasPosted(this.inventory.find(object))) return false;
    // Most such objects are accepted all the same, and those keep their dry run and so a readable diff.
    const sent = await bound();
    return sent !== undefined && (await this.cluster.dryApply(sent)).status >= 400;
  }

  private isClosed(gate: Gate): Promise<boolean> {
    return cached(this.answers, `gate ${gate.key}`, async () => !(await look(() => probe(this.cluster, gate))).ok);
  }

  private isUpgraded(judge: Manifest): Promise<boolean> {
    return cached(this.answers, `judge ${keyOf(judge)}`, async () => {
      const live = await this.inventory.get(judge);
      return live !== undefined && !isDeepStrictEqual(standardOf(judge), standardOf(live));
    });
  }
}
