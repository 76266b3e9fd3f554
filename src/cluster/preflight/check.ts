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

/** What Pulumi has on record of the objects that this library wrote. */
export interface State {
  /** This component's objects that the present run would delete. */
  readonly departing: readonly Manifest[];
  /** The URN under which one of this component's objects is on record. */
  urnOf(object: Manifest): string | undefined;
  /** This component's object, as it was at the end of the last run. */
  find(object: Manifest): Manifest | undefined;
  /** Whether the object is on record under any component. */
  has(object: Manifest): boolean;
  /** The component that has the object on record, unless that is this one. */
  otherOwnerOf(object: Manifest): { urn: string; isSameClass: boolean } | undefined;
}

/** The component that is about to write. `doctor` has none, and assumes that whatever this library wrote belongs here. */
export interface Writer {
  /** The value of the annotation that names it. */
  readonly owner?: string;
  /** The value of the annotation that gives its type. */
  readonly rootType?: string;
  /** The id of the stack's state, if it has one. */
  readonly stateId?: string;
  /** The names in the caller's aliases. Pulumi knows the objects that they own in this stack to be the same. */
  readonly formerNames?: readonly string[];
}

/** What has been read before the first write. */
export interface Observed extends Writer {
  readonly blueprint: Blueprint;
  /** The objects to be written. */
  readonly objects: readonly Manifest[];
  readonly inventory: Inventory;
  /** Reading it is slow, so it is present only if the live objects' annotations leave a question open. */
  readonly state?: State;
}

export interface Subject extends Observed {
  readonly cluster: Cluster;
  /** `doctor` cannot read Pulumi's state, and leaves this out. */
  readState?(): Promise<State>;
  /** The value behind a setting that may be a placeholder. Undefined while it is unknown. */
  resolve(text: string): Promise<string | undefined>;
}

/** A finding before it is given the name of its check. */
export type Found = Omit<Finding, "check">;

/** A check that has questions of its own for the API server. */
export type Check<Needs extends keyof Subject = keyof Subject> = (subject: Pick<Subject, Needs>) => Promise<Found[]>;

/** A check that is a pure function of what has been read. */
export type Rule = (observed: Observed) => Found[];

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
