import type { Blueprint } from "../blueprint/blueprint";
import type { Cluster } from "../cluster/cluster";
import type { Verdict } from "../cluster/poll";
import type { ComponentKey } from "../config/component-schema";
import type { Browser } from "./browser";
import type { Scratch } from "./scratch";

/** Thrown by a step that cannot be tried. Any other error fails the step. */
export class Skipped extends Error {}

export interface Context {
  readonly blueprint: Blueprint;
  readonly cluster: Cluster;
  readonly scratch: Scratch;
  /** The name by which the platform knows the user. */
  readonly user: string;
  /** A browser with no cookies, at the gateway. */
  stranger(): Promise<Browser>;
  /** The one browser in which the user has logged in. */
  session(): Promise<Browser>;
  /** Looks until the verdict is good. A failure describes the pods in the user's profile whose names start with `pods`. */
  until(what: string, look: () => Promise<Verdict>, pods?: string): Promise<void>;
}

/** One of a user's jobs. */
export interface Step {
  readonly name: string;
  /** The step is skipped unless all of these are on. */
  readonly needs: readonly ComponentKey[];
  /** Whether it uses `session`, and so needs a password or a token. */
  readonly logsIn?: boolean;
  /** Returns a sentence on what was seen to work. */
  run(context: Context): Promise<string>;
}
