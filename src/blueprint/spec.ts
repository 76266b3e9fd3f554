import type { z } from "zod";
import type { Common } from "../config/common";
import type { UnsafeChoice } from "../config/unsafe";
import type { WorkloadSpec } from "../edits/workload";
import type { Manifest } from "../manifest";
import type { Facts, Usage } from "../plan/model";
import type { Remote } from "../source/remote";
import type { PodHints } from "../transform/image-references";
import type { Credentials } from "../credentials/credentials";
import type { Blueprint } from "./blueprint";
import type { Program } from "./advisories/model";
import type { Upstream } from "./upstream";

export const PRESETS = ["all-in-one", "trainer", "batch", "pipelines", "kserve"] as const;
export type Preset = (typeof PRESETS)[number];

/** The checked settings of each component that is on, by the component's id. */
export type EnabledComponents = Readonly<Record<string, object | undefined>>;

/** Makes the function with which others read one component's settings. It gives undefined while that one is off. */
export function settingsReader<Config>(id: string): (enabled: EnabledComponents) => Config | undefined {
  return (enabled) => enabled[id] as Config | undefined;
}

/** One public class. URNs are made from both names, and a changed URN deletes a live object, so neither may change. */
export interface ComponentType<ClassName extends string = string, Settings = unknown, Config = unknown> {
  readonly id: string;
  readonly className: ClassName;
  /** It accepts `Settings`, which is what users write, and returns `Config`, which has the defaults filled in. */
  readonly settings: z.ZodObject & z.ZodType<Config, Settings>;
}

export interface ComponentPart extends ComponentType {
  holds(object: Manifest): boolean;
}

/** Everything that the core may know about a component. docs/how-it-works/contributing.md shows the least that a new one needs. */
export interface ComponentSpec<
  ClassName extends string = string,
  Settings = unknown,
  Config = unknown,
> extends ComponentType<ClassName, Settings, Config> {
  readonly source: Source;
  /** Classes that each hold some of its objects. */
  readonly parts?: readonly ComponentPart[];
  /** Fills in defaults that depend on the preset or on other components. Later components in the list are asked first. */
  complete?(settings: Config, enabled: EnabledComponents, preset?: Preset): Config;
  /** The ids of the components that must be on as well. */
  requires?(settings: Config, enabled: EnabledComponents): string[];
  /** Namespaces that it lives in but does not own, because switching it off must not delete its neighbours. */
  sharedNamespaces?(settings: Config, enabled: EnabledComponents, upstream: Upstream): string[];
  /** What it installs, as a pure function of its settings and upstream's files. */
  build(settings: Config, context: BuildContext): BuildResult;
  /** Throws if its settings clash with other objects. By now `earlier` holds those of every component and overlay. */
  check?(settings: Config, context: BuildContext): void;
  /** Changes the objects of every component that is built with it or after it, before the common settings apply. */
  editAll?(shipped: readonly Manifest[], usersOwn: readonly Manifest[], enabled: EnabledComponents): void;
  /**
   * Stands in, in `render --out`, for what its class does beside writing objects. It may change `own`, which are copies.
   * `former` are the objects of the export that is being replaced.
   */
  inWaves?(own: readonly Manifest[], former: readonly Manifest[], blueprint: Blueprint): Exported;
  /** Its workloads, by name. */
  readonly workloads?: Readonly<Record<string, WorkloadSpec>>;
  /**
   * Makes this a web app, which trusts the gateway's user header. `path` begins each of the dashboard's links to it, and
   * `listPath` lists what one namespace holds. `closedPath` is a route that its server would answer, and that is not listed.
   */
  readonly webApp?: { readonly path?: string; readonly closedPath?: string; listPath?(namespace: string): string };
  // The last three apply even while the component is off, because an overlay or the cluster may still hold its objects.
  /** Those of its programs that have published holes. */
  readonly programs?: readonly Program[];
  readonly facts?: ComponentFacts;
  readonly preflight?: PreflightFacts;
}

export interface Exported {
  /** Some fields of objects that a controller makes. They go into a wave after all others, and are taken over. */
  readonly last?: readonly Manifest[];
  readonly warnings?: readonly string[];
}

/** Where a component's manifests come from. */
export interface Source {
  /**
   * The overlays of a release that hold its objects. An entry with `names` takes those objects from one without. One
   * that `isIncidental` is there even in a release that lacks the component.
   */
  readonly overlays: readonly { path: RegExp; names?: RegExp; isIncidental?: boolean }[];
  /** Overlays that it uses although the release's `example` leaves them out, for `lock` to pin. */
  readonly optionalOverlays?: readonly string[];
  /** Objects that its facts name and that only some settings or releases bring, so that `lock` does not miss them. */
  readonly optionalObjects?: readonly string[];
  /** What it installs from beyond any release, for the shipped lock of add-ons to pin. */
  readonly addOns?: readonly Remote[];
}

/** What cannot be read from a component's manifests. */
export interface ComponentFacts extends Partial<Facts> {
  /** Where its ConfigMaps describe pods or images in ways that a general search does not find. */
  readonly podHints?: Partial<PodHints>;
  /** Its kinds that hold no data, as `<group>/<Kind>`, so that an export may prune them. */
  readonly prunable?: readonly string[];
  /** The status condition that says that an object of one of its kinds is ready. */
  readyCondition?(object: Manifest): string | undefined;
}

/** What the checks before the first write must know of a component. */
export interface PreflightFacts {
  /** The oldest Kubernetes that it runs on, as `major.minor`. A function is given the Deployments that it installs. */
  readonly oldestKubernetes?: string | ((deployments: readonly Manifest[]) => string);
  /** Which of its programs listen on IPv4 alone. */
  readonly ipv4Only?: string;
  /** What the user must be told when a run no longer has an object that an earlier one wrote. A claim is left in place. */
  readonly upgradeSteps?: readonly { without: Manifest; problem: string; fix: string }[];
  /** Kinds of its objects that users' objects name, and that must therefore not be deleted while they do. */
  readonly usages?: readonly Usage[];
  /** Whether a live object is one that its controller keeps for itself, so that deleting it loses nobody's data. */
  isBookkeeping?(live: Manifest): boolean;
}

export interface BuildContext {
  readonly common: Common;
  /** The components being built, and those that they were given as prerequisites. */
  readonly enabled: EnabledComponents;
  readonly upstream: Upstream;
  readonly credentials: Credentials;
  /** The objects of the components that come earlier. */
  readonly earlier: readonly Manifest[];
  /** An object of the user's overlays. They are built last, so `earlier` does not hold it yet. */
  inOverlays?(kind: string, namespace: string | undefined, name: string): Manifest | undefined;
  /** The live copies of what it lists under `reads` and `mayRead`, once the cluster has been asked. */
  readonly live?: readonly Manifest[];
  /** Whether everything in the release that the user has not switched off is to be installed. */
  readonly isWholeRelease?: boolean;
  /** Whether it is made by its own class, so that the program may have components which `enabled` lacks. */
  readonly isAlone?: boolean;
}

export interface BuildResult {
  readonly objects: Manifest[];
  /** Those of `objects` that the user wrote. */
  readonly usersOwn?: readonly Manifest[];
  /** Those of `objects` that are only defaults. One is left out if an overlay has an object that does its job. */
  readonly defaults?: readonly Manifest[];
  /** Those of `objects` that its program makes if they are missing, and that an earlier install may therefore have. */
  readonly mayExist?: readonly Manifest[];
  /** What somebody else's install must provide. It is verified before use. */
  readonly external?: Manifest[];
  /** Others' objects from which it takes values. Where the cluster can be read, it is built again with them. */
  readonly reads?: readonly Manifest[];
  /** Like `reads`, for objects that it can be built without. The name `*` stands for every object of a kind. */
  readonly mayRead?: readonly Manifest[];
  /** What to do if the cluster lacks one of `external`, where that is not to remove an `existing`. */
  adviceFor?(external: Manifest): string | undefined;
  readonly moved?: Move;
  readonly meshRequest?: MeshRequest;
  /** Images that the user chose in its settings, which `images.registry` must leave alone. */
  readonly chosenImages?: readonly (string | undefined)[];
  /** The URLs of databases and buckets outside the cluster in which it keeps data, for `status` to list. */
  readonly externalData?: readonly string[];
  /** Secrets that the user provides and that no pod mounts, so nothing fails to start without them. */
  readonly namedSecrets?: readonly NamedSecret[];
  /** The paths of the settings that the objects alone do not carry out, so that only an update of a cluster can. */
  readonly needsCluster?: readonly string[];
  /** Each person who gets access that no object shows, and what that access is. */
  readonly grants?: readonly (readonly [person: string, access: string])[];
  readonly warnings?: string[];
  /** Called once the cluster's domain and the image settings have been applied to `objects`. */
  finish?(): void;
  /** Follows the user's patches and `transform`, and throws if they have left only half of what a setting wrote. */
  afterEdits?(objects: readonly Manifest[]): void;
  /** A copy of a ConfigMap or a Secret without the content whose change must not restart pods. */
  forChecksum?(object: Manifest): Manifest;
}

export interface NamedSecret {
  readonly namespace: string;
  readonly name: string;
  readonly keys: readonly string[];
  /** The path of the setting that names it. */
  readonly setting: string;
}

/** Objects that are not in the namespace where the release puts them. Their resources are still named after that one. */
export interface Move {
  readonly objects: readonly Manifest[];
  readonly from: string;
  readonly to: string;
  /** The user did not ask for the move, so a stack that already has them in `from` keeps them there. */
  readonly mayStay: boolean;
}

/** What only the owner of an existing mesh may add. It is shown to the user, and never written to the cluster. */
export interface MeshRequest {
  readonly objects: readonly Manifest[];
  /** What would happen without them, as the start of a sentence. */
  readonly consequence: string;
  /** The choice by which the user goes without them. */
  readonly unsafeChoice?: UnsafeChoice;
  /** Called once the common settings have been applied to `objects`. */
  describe(): { warning: string; meshConfig?: string; objects: readonly Manifest[] };
}
