import type { Common } from "../config/common";
import type { Owned } from "../plan/model";
import type { ObjectIndex } from "../plan/object-index";
import { trustCa } from "../transform/trusted-ca";
import { makeAvailable } from "./availability";
import { addMonitors } from "./monitoring";
import type { WorkloadOf } from "./workload";

/** Applies the settings that depend on what each workload is, which its component says under `workloads`. */
export function applyWorkloadSettings(
  shipped: readonly Owned[],
  index: ObjectIndex,
  workloadOf: WorkloadOf,
  { trustedCa, highAvailability, monitoring }: Common,
): { added: Owned[]; warnings: string[] } {
  const authorities = shipped.flatMap((entry): Owned[] =>
    trustedCa && workloadOf(entry)?.needsCa
      ? [{ component: entry.component, object: trustCa(entry.object, trustedCa) }]
      : [],
  );
  const results = [
    ...(highAvailability ? [makeAvailable(shipped, index, workloadOf)] : []),
    ...(monitoring ? [addMonitors(shipped, index, workloadOf, monitoring)] : []),
  ];
  return {
    added: [...authorities, ...results.flatMap(({ added }) => added)],
    warnings: results.flatMap(({ warnings }) => warnings),
  };
}
