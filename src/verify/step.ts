import type { Blueprint } from "../blueprint/blueprint";
import type { Cluster } from "../cluster/cluster";
import type { Verdict } from "../cluster/poll";
import type { Manifest } from "../manifest";
import type { Browser } from "./browser";
import type { Scratch } from "./scratch";

/** Thrown by a step that cannot be tried. Any other error fails the step. */
export class Skipped extends Error {}

export interface VerifyContext {
  readonly blueprint: Blueprint;
  readonly cluster: Cluster;
  readonly scratch: Scratch;
  /** The name by which the platform knows the user. */
  readonly user: string;
  /** A browser with no cookies, at the gateway. */
  stranger(): Promise<Browser>;
  /** The one browser in which the user has logged in. */
  session(): Promise<Browser>;
  /** For a platform with no mesh: a browser at `--url`, or else at port 80 of a Service. */
  direct(namespace: string, service: string): Promise<Browser>;
  /** Looks until the verdict is good. A failure describes the pods whose names start with `pods`, in `namespace` or else in the user's profile. */
  until(wait: { what: string; pods?: string; namespace?: string }, look: () => Promise<Verdict>): Promise<void>;
}

/** One of a user's jobs. */
export interface VerifyStep {
  readonly name: string;
  /** The step is skipped unless all of these are on. */
  readonly needs: readonly string[];
  /** Whether it uses `session`, and so needs a password or a token. */
  readonly logsIn?: boolean;
  /** The images that its job needs, beside the small one that all steps share. */
  readonly images?: readonly string[];
  /** Returns a sentence on what was seen to work. */
  run(context: VerifyContext): Promise<string>;
}

/** What a run must know about the components through which people reach the platform. */
export interface Frontend {
  /** The proxy's Service, for a port forward. */
  readonly gateway: { namespace: string; service: string; scheme: string; endsTls: boolean; publicUrl?: string };
  /** The emails of the users who have a password. */
  readonly staticUsers: readonly string[];
  /** The claim of a token that names its user. */
  readonly userClaim: string;
  /** The account that has a user's rights in each profile. Undefined on a platform that has no profiles. */
  readonly editor?: string;
  logIn(browser: Browser, email: string, password: string): Promise<void>;
  /** The object that makes a user's namespace, and the accounts that it then has. Undefined for a plain namespace. */
  userNamespace(name: string, owner: string): { object: Manifest; accounts: string[] } | undefined;
}
