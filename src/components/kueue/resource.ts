import type * as pulumi from "@pulumi/pulumi";
import { type ComponentArgs, NamespacedComponent, type Prerequisite } from "../base/resource";
import type { IntegrationCondition } from "./integrations";
import { restartOnArrival } from "./restart";
import type { IntegrationSettings, KueueSettings } from "./settings";
import { kueue } from "./spec";

export interface KueueArgs extends Omit<KueueSettings, "integrations">, ComponentArgs {
  /** Components whose jobs it queues, their `existing` handles, or any other framework and its CRDs. */
  integrations?: (Prerequisite | IntegrationSettings)[];
  /** A `Namespaces` that holds its namespace. Without one, the namespace is created. */
  namespaces?: Prerequisite<"namespaces">;
}

/** Kueue and its queues. It restarts once when an integration's CRDs arrive, and at no other time. */
export class Kueue extends NamespacedComponent<"kueue" | "jobset" | "trainer" | "kuberay" | "trainingOperator"> {
  /** A condition for each integration, by name. */
  readonly integrations: pulumi.Output<Record<string, IntegrationCondition>>;

  constructor(name: string, args: KueueArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super({ ...kueue, prerequisiteLists: ["integrations"] }, name, args, opts);
    this.integrations = restartOnArrival(this.installation);
  }
}

export type {
  BorrowWithinCohortSettings,
  ClusterQueueSettings,
  CohortSettings,
  FlavorSettings,
  IntegrationSettings,
  KueueSettings,
  LocalQueueSettings,
  PreemptionSettings,
  PriorityClassSettings,
  QuotaLimitSettings,
  QuotaSettings,
  SharedQuotaSettings,
} from "./settings";
export type { IntegrationCondition } from "./integrations";
