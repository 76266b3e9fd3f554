import type { Blueprint } from "../../blueprint/blueprint";
import { idOf } from "../../manifest/identity";
import type { Manifest } from "../../manifest/manifest";
import type { Cluster } from "../cluster";
import type { Inventory } from "../inventory";

export interface Finding {
  severity: "error" | "warning";
  check: string;
  problem: string;
  fix: string;
  /** Another resource of the same run may be about to supply what is missing. */
  mayArrive?: boolean;
  /** The check itself failed, so nothing is known of what it guards. */
  couldNotLook?: boolean;
}

/** A component of this stack that is not the one being checked. */
export interface Holder {
  readonly urn: string;
  readonly isSameClass: boolean;
}

/** What Pulumi has on record. Reading it is slow, so a check asks only when the cluster leaves a doubt. */
export interface State {
  /** This component's objects that the present run would delete. */
  departing(): Promise<Manifest[]>;
  /** Undefined unless the object is on record under another component, and not under this one. */
  otherHolderOf(object: Manifest): Promise<Holder | undefined>;
}

export interface Subject {
  readonly cluster: Cluster;
  readonly blueprint: Blueprint;
  /** The objects to be written. */
  readonly objects: readonly Manifest[];
  readonly inventory: Inventory;
  /** The value of the owner annotation. Unknown to `doctor`, which then takes any install by this library for this one. */
  readonly owner?: string;
  /** The value of the annotation that gives the owner's type. */
  readonly rootType?: string;
  /** Unknown to `doctor`. */
  readonly state?: State;
  /** The names in the caller's aliases. Pulumi knows the objects that they own in this stack to be the same. */
  readonly formerNames?: readonly string[];
  /** The value behind a setting that may be a placeholder. Undefined while it is unknown. */
  resolve(text: string): Promise<string | undefined>;
}

export type Check<Needs extends keyof Subject = keyof Subject> = (
  subject: Pick<Subject, Needs>,
) => Promise<Omit<Finding, "check">[]>;

export function error(problem: string, fix: string, mayArrive?: boolean): Omit<Finding, "check"> {
  return { severity: "error", problem, fix, mayArrive };
}

export function listIds(objects: readonly Manifest[], most = 8): string {
  const rest = objects.length - most;
  return objects.slice(0, most).map(idOf).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}
