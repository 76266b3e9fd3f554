import type { Blueprint } from "../../blueprint/blueprint";
import { idOf, type Manifest } from "../../manifest";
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

/** What Pulumi has on record. Reading it is slow, so a check asks only what the live objects cannot tell it. */
export interface State {
  /** This component's objects that the present run would delete. */
  departing(): Promise<Manifest[]>;
  /** Whether the object is on record under any component. */
  has(object: Manifest): Promise<boolean>;
  /** Undefined unless the object is on record under another component, and not under this one. */
  otherHolderOf(object: Manifest): Promise<Holder | undefined>;
}

export interface Subject {
  readonly cluster: Cluster;
  readonly blueprint: Blueprint;
  /** The objects to be written. */
  readonly objects: readonly Manifest[];
  readonly inventory: Inventory;
  /** The owner annotation's value. `doctor` has none, and assumes that whatever this library wrote belongs here. */
  readonly owner?: string;
  /** The value of the annotation that gives the owner's type. */
  readonly rootType?: string;
  /** The id of the stack's state, if it has one. */
  readonly stateId?: string;
  /** `doctor` cannot read Pulumi's state, and leaves this out. */
  readonly state?: State;
  /** The names in the caller's aliases. Pulumi knows the objects that they own in this stack to be the same. */
  readonly formerNames?: readonly string[];
  /** The value behind a setting that may be a placeholder. Undefined while it is unknown. */
  resolve(text: string): Promise<string | undefined>;
}

/** A finding before it is given the name of its check. */
export type Found = Omit<Finding, "check">;

export type Check<Needs extends keyof Subject = keyof Subject> = (subject: Pick<Subject, Needs>) => Promise<Found[]>;

export function error(problem: string, fix: string, mayArrive?: boolean): Found {
  return { severity: "error", problem, fix, mayArrive };
}

export function warning(problem: string, fix: string): Found {
  return { severity: "warning", problem, fix };
}

export function listIds(objects: readonly Manifest[], most = 8): string {
  const rest = objects.length - most;
  return objects.slice(0, most).map(idOf).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}
