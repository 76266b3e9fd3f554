import * as pulumi from "@pulumi/pulumi";
import type { IntegrationCondition } from "../cluster/integrations";
import type { IntegrationSettings, KueueSettings } from "../config/component-args";
import type { ComponentArgs } from "./component";
import { Resident } from "./namespaces";
import type { Prerequisite } from "./provides";

export interface KueueArgs extends Omit<KueueSettings, "integrations">, ComponentArgs {
  /** Components whose jobs it queues, their `existing` handles, or any other framework and its CRDs. */
  integrations?: (Prerequisite | IntegrationSettings)[];
  /** A `Namespaces` that holds its namespace. Without one, the namespace is created. */
  namespaces?: Prerequisite;
}

/** Kueue and its queues. It restarts once when an integration's CRDs arrive, and at no other time. */
export class Kueue extends Resident {
  /** A condition for each integration, by name. */
  readonly integrations: pulumi.Output<Record<string, IntegrationCondition>>;

  constructor(name: string, args: KueueArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("kueue", name, args, opts);
    this.integrations = this.installation.conditions ?? pulumi.output<Record<string, IntegrationCondition>>({});
  }
}
