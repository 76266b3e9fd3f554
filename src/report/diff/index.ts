import { describeOpen, openAdvisories } from "../../blueprint/advisories";
import { ownObjects } from "../../blueprint/blueprint";
import { upgradeStepsTo } from "../../blueprint/upgrade-steps";
import { fillAll, keyOf } from "../../manifest";
import { accessChanges } from "./access";
import { type Change, changesBetween, type Side } from "./changes";
import { dataAtRisk } from "./data";
import { restarts } from "./restarts";
import { settingChanges } from "./settings";
import { type VersionChange, versionChanges } from "./versions";

/** What a reviewer must know, in the order in which they need it. The sentences are Markdown, and hold no secret. */
export interface Diff {
  versions: VersionChange[];
  steps: string[];
  /** The published holes that the new side leaves open, whether or not the old one did. */
  advisories: string[];
  settings: string[];
  risks: { data: string[]; access: string[]; restarts: string[] };
  changes: Change[];
}

export function diffOf(base: Side, head: Side): Diff {
  const [old, next] = [base.blueprint, head.blueprint];
  const compared = changesBetween(base, head);
  const former = new Map(ownObjects(old).map((object) => [keyOf(object), object]));
  const summary = {
    versions: versionChanges(old, next),
    steps: upgradeStepsTo(next, (object) => former.get(keyOf(object))).map(({ problem, fix }) => `${problem} ${fix}`),
    advisories: openAdvisories(next).map(describeOpen),
    settings: settingChanges(base, head, compared.length > 0),
    risks: {
      data: dataAtRisk(compared, old, next),
      access: accessChanges(compared, old, next),
      restarts: restarts(compared),
    },
  };
  return { ...fillAll(summary), changes: compared.map(({ change }) => change) };
}
