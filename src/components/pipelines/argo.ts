// What Pipelines 2.17 changes about Argo, as far as users' Workflows feel it.
import { isDeepStrictEqual } from "node:util";
import { editEmbeddedYaml, findObject, type Manifest, readEmbeddedYaml } from "../../manifest";
import { isArgo4 } from "./versions";

/** What 2.17 gives every Workflow. Argo applies these to Workflows that have already begun, too. */
const HARMFUL_DEFAULTS = {
  // A failed run's workspace goes with its Workflow, and a lifetime for one outcome outweighs a pipeline's own.
  ttlStrategy: { secondsAfterCompletion: 3600, secondsAfterSuccess: 3600, secondsAfterFailure: 3600 },
  // A task's `set_retry` would inherit this policy and never retry a failure, and each unfinished run would start again.
  templateDefaults: { retryStrategy: { limit: "2", retryPolicy: "OnError" } },
};

/** Leaves lifetimes and retries to each Workflow. A fork's other defaults stay. */
export function dropWorkflowDefaults(objects: readonly Manifest[]): void {
  const { data = {} }: Partial<Manifest> = findObject(objects, "ConfigMap", "workflow-controller-configmap") ?? {};
  const given = readEmbeddedYaml(data, "workflowDefaults").spec ?? {};
  for (const [key, value] of Object.entries(HARMFUL_DEFAULTS))
    if (isDeepStrictEqual(given[key], value))
      editEmbeddedYaml(data, "workflowDefaults", ({ spec }) => delete spec[key]);
}

/** Pipelines' compiler writes none of these fields. */
export function afterArgoUpgrade(from: string, to: string): string | undefined {
  if (isArgo4(from) || !isArgo4(to)) return undefined;
  return "Argo 4 passes over `schedule`, `mutex`, `semaphore` and `podPriority`. In CronWorkflows, WorkflowTemplates and version 1 pipelines that people wrote, replace them with `schedules`, `mutexes`, `semaphores` and `podPriorityClassName`.";
}
