import type { ComponentSpec, Preset } from "../../blueprint/spec";
import type { VerifyStep } from "../../verify/step";

/** What the user wrote under `components`, after it has been checked. */
export type GivenComponents = Readonly<Record<string, boolean | object | undefined>>;

/** A component's spec, with what only `Kubeflow` and the commands need to know of it. */
export interface MemberSpec<
  ClassName extends string = string,
  Settings = unknown,
  Config = unknown,
> extends ComponentSpec<ClassName, Settings, Config> {
  readonly presets: readonly Preset[];
  /** With no mesh, it is built with `WithoutMesh` among its settings. */
  readonly worksWithoutMesh?: boolean;
  /** Whether the user's other choices make a preset leave it off. */
  isUnneeded?(given: GivenComponents): boolean;
  /** Its steps of the `verify` command. */
  readonly verify?: readonly VerifyStep[];
}
