import type { Common } from "../config/common";
import type { OverlaySource } from "../config/overlay";
import type { Manifest } from "../manifest";
import type { Step } from "../plan/model";
import type { FullPlan } from "../plan/planner";
import type { ImageMove } from "../transform/images";
import type { Mesh } from "../validate/sidecar";
import type { Catalog } from "./catalog";
import type { Credential } from "../credentials/credentials";
import type { BuildResult, EnabledComponents, MeshRequest } from "./spec";
import type { Upstream } from "./upstream";

/** What components that were built earlier hand on to the ones that take them as prerequisites. */
export interface Prerequisites {
  readonly enabled: EnabledComponents;
  readonly steps: readonly Step[];
}

export interface BuildRequest {
  readonly common: Common;
  /** The components to build. */
  readonly enabled: EnabledComponents;
  /** Those of `enabled` that only stand for what others installed. Nothing of theirs is written, not even an issuer. */
  readonly describedOnly?: readonly string[];
  readonly overlays?: Readonly<Record<string, OverlaySource>>;
  /** Also install, as they are, the release's objects that belong to no component or to one of these. */
  readonly wholeRelease?: { readonly asOverlays: readonly string[] };
  readonly prerequisites?: Prerequisites;
  /** What the cluster holds of the objects that an earlier build listed under `reads`. */
  readonly live?: readonly Manifest[];
}

/** Everything that an install will do, as data. The Pulumi components and the commands both start from it. */
export interface Blueprint {
  readonly catalog: Catalog;
  readonly common: Common;
  /** The components that it builds, and their prerequisites. */
  readonly enabled: EnabledComponents;
  readonly mesh: Mesh;
  /** What each owner of steps built, by a component's id or by `overlays.<name>`. */
  readonly results: ReadonlyMap<string, BuildResult>;
  readonly plan: FullPlan;
  readonly credentials: readonly Credential[];
  readonly images: readonly ImageMove[];
  readonly meshRequests: readonly MeshRequest[];
  /** Whether the user wrote or changed an object. */
  isAuthored(object: Manifest): boolean;
  /** The settings or the file in which the user wrote or changed an object. Finding a file's line is slow. */
  authorOf(object: Manifest): string | undefined;
  readonly warnings: readonly string[];
  readonly upstream: Upstream;
  /** Composes the same request again, which gives objects that are not shared with this blueprint. */
  copy(live?: readonly Manifest[]): Blueprint;
}

/** The steps that write something. */
export function ownSteps({ plan }: Blueprint): Step[] {
  return plan.steps.filter(({ external }) => !external);
}

/** The objects that those steps write. */
export function ownObjects(blueprint: Blueprint): Manifest[] {
  return ownSteps(blueprint).map(({ object }) => object);
}

/** For each setting that would have no effect on objects that are only written to files: a sentence that says so. */
export function needingCluster({ results }: Blueprint): string[] {
  return [...results.values()]
    .flatMap(({ needsCluster = [] }) => needsCluster)
    .map((path) => `${path}: takes effect only in a \`pulumi up\` that can reach the cluster.`);
}
