import type { Common } from "../config/common";
import { podSpecOf } from "../manifest";
import type { Owned } from "../plan/model";
import type { ObjectIndex } from "../plan/object-index";
import { useProxy } from "../transform/proxy";
import { trustCa } from "../transform/trusted-ca";
import { makeAvailable } from "./availability";
import { addMonitors } from "./monitoring";
import type { WorkloadOf } from "./workload";

/** Applies the settings that depend on what each workload is, which its component says under `workloads`. */
export function applyWorkloadSettings(
  shipped: readonly Owned[],
  index: ObjectIndex,
  workloadOf: WorkloadOf,
  common: Common,
): { added: Owned[]; warnings: string[] } {
  const { trustedCa, highAvailability, monitoring } = common;
  for (const { object } of shipped.filter((entry) => workloadOf(entry)?.needsProxy))
    useProxy(podSpecOf(object).containers[0], common);
  const authorities = shipped.flatMap((entry): Owned[] =>
    trustedCa && (workloadOf(entry)?.needsCa || workloadOf(entry)?.needsProxy)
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
