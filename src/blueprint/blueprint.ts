import type { Credential } from "../catalog/credentials";
import type { Move, TrainerPart } from "../catalog/definition";
import type { Integration } from "../catalog/integrations";
import type { Upstream } from "../catalog/upstream";
import type { Common } from "../config/common-schema";
import type { ComponentKey, OverlaySource, Site } from "../config/component-schema";
import type { Manifest } from "../manifest/manifest";
import type { Step } from "../plan/model";
import type { FullPlan } from "../plan/planner";
import type { ImageMove } from "../transform/images";
import type { Mesh } from "../validate/sidecar";

/** What components that were built earlier hand on to the ones that take them as prerequisites. */
export interface Precedent {
  readonly site: Site;
  readonly steps: readonly Step[];
}

export interface Request {
  readonly common: Common;
  /** The components to build. */
  readonly site: Site;
  /** Those of `site` that only stand for what others installed. Nothing of theirs is written, not even an issuer. */
  readonly describedOnly?: readonly ComponentKey[];
  readonly overlays?: Readonly<Record<string, OverlaySource>>;
  /** Also install the overlays of the release that belong to no component. */
  readonly wholeRelease?: boolean;
  readonly trainerParts?: readonly TrainerPart[];
  readonly precedent?: Precedent;
}

/** Everything that an install will do, as data. The Pulumi components and the commands both start from it. */
export interface Blueprint {
  readonly common: Common;
  /** The components that it builds and those of its precedent. */
  readonly site: Site;
  readonly mesh: Mesh;
  /** The owners of its steps: component keys, and `overlays.<name>`. */
  readonly components: readonly string[];
  readonly plan: FullPlan;
  readonly credentials: readonly Credential[];
  /** Undefined unless it builds Kueue. */
  readonly watched?: readonly Integration[];
  readonly images: readonly ImageMove[];
  readonly moves: readonly Move[];
  /** The objects that the owner of an existing mesh must add. */
  readonly meshRequests: readonly Manifest[];
  /** Whether the user wrote or changed an object. */
  isAuthored(object: Manifest): boolean;
  /** The settings or the file in which they did. Finding a file's line is slow. */
  authorOf(object: Manifest): string | undefined;
  readonly warnings: readonly string[];
  readonly upstream: Upstream;
}

/** The steps that write something. */
export function ownSteps({ plan }: Blueprint): Step[] {
  return plan.steps.filter(({ external }) => !external);
}
