import type { z } from "zod";
import type { Cluster } from "../cluster/cluster";
import type { Patience } from "../cluster/poll";
import type { Common } from "../config/common";
import type { Manifest } from "../manifest";
import type { Facts, Usage } from "../plan/model";
import type { Remote } from "../source/remote";
import type { PodHints } from "../transform/image-references";
import type { Mesh } from "../validate/sidecar";
import type { VerifyStep } from "../verify/step";
import type { Blueprint } from "./blueprint";
import type { Credentials } from "./credentials";
import type { Upstream } from "./upstream";

export const PRESETS = ["all-in-one", "trainer", "batch"] as const;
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
  /** Settings that are lists, in which a program may also put prerequisites. */
  readonly prerequisiteLists?: readonly string[];
  /** What to build when a program makes this class by itself. Without it, only this component is built. */
  standalone?(settings: Config, given: EnabledComponents): EnabledComponents;
}

export interface ComponentPart extends ComponentType {
  holds(object: Manifest): boolean;
}

/** Everything that the core may know about a component. CONTRIBUTING.md shows the least that a new one needs. */
export interface ComponentSpec<
  ClassName extends string = string,
  Settings = unknown,
  Config = unknown,
> extends ComponentType<ClassName, Settings, Config> {
  readonly presets: readonly Preset[];
  /**
   * The overlays of a release that hold its objects. An entry with `names` takes those objects from one without. One
   * that `isIncidental` is there even in a release that lacks the component.
   */
  readonly overlays: readonly { path: RegExp; names?: RegExp; isIncidental?: boolean }[];
  /** What it installs from beyond any release, for the shipped lock of add-ons to pin. */
  readonly addOns?: readonly Remote[];
  /** Others need only its kinds, so with a release that leaves it out they use whichever install the cluster has. */
  readonly isGeneric?: boolean;
  /** Overlays that it uses although the release's `example` leaves them out, for `lock` to pin. */
  readonly optionalOverlays?: readonly string[];
  /** Classes that each hold some of its objects. */
  readonly parts?: readonly ComponentPart[];
  /** `Kubeflow` takes its settings under a top-level key, and only true or false under `components`. */
  readonly hasTopLevelSettings?: boolean;
  /** Whether the user's other choices make a preset leave it off. */
  isUnneeded?(given: GivenComponents): boolean;
  /** Fills in defaults that depend on the preset or on other components. Later components in the list are asked first. */
  complete?(settings: Config, enabled: EnabledComponents, preset?: Preset): Config;
  /** The ids of the components that must be on as well. */
  requires?(settings: Config): string[];
  /** Namespaces that it lives in but does not own, because switching it off must not delete its neighbours. */
  sharedNamespaces?(settings: Config, enabled: EnabledComponents): string[];
  /** Makes this the component that creates shared namespaces. Returns its settings, or nothing if none is lacking. */
  settingsForNamespaces?(wanted: string[], unclaimed: readonly Manifest[], context: BuildContext): Config | undefined;
  /** What it installs, as a pure function of its settings and upstream's files. */
  build(settings: Config, context: BuildContext): BuildResult;
  /** Throws if its settings clash with other objects. By now `earlier` holds those of every component and overlay. */
  check?(settings: Config, context: BuildContext): void;
  /** Changes the objects of every component that is built with it or after it, before the common settings apply. */
  editAll?(shipped: readonly Manifest[], usersOwn: readonly Manifest[], enabled: EnabledComponents): void;
  /** Changes what its controller made and would leave outdated. `pulumi up` calls it once its `objects` serve. */
  reconcile?(cluster: Cluster, objects: readonly Manifest[], patience: Patience): Promise<void>;
  /** Makes this the service mesh, about which the checks for reachability must know. */
  mesh?(settings: Config): Mesh;
  /** What `highAvailability`, `monitoring` and `trustedCa` must know of each of its workloads, by name. */
  readonly workloads?: Readonly<Record<string, WorkloadSpec>>;
  /** Makes this a web app, which trusts the gateway's user header. `listPath` lists what one namespace holds. */
  readonly webApp?: { listPath?(namespace: string): string };

  // The rest applies even while the component is off, because an overlay or the cluster may still hold its kinds.
  /** Throws if the components that are being built must not go without this one. */
  checkAbsence?(built: readonly ComponentSpec[], context: BuildContext): void;
  /** What the planner cannot read from its manifests. */
  readonly facts?: Partial<Facts>;
  /** Objects that its facts name and that only some settings or releases bring, so that `lock` does not miss them. */
  readonly optionalObjects?: readonly string[];
  /** What the user must be told when a run no longer has an object that an earlier one wrote. A claim is left in place. */
  readonly upgradeSteps?: readonly { without: Manifest; problem: string; fix: string }[];
  /** Where its ConfigMaps describe pods or images in ways that a general search does not find. */
  readonly podHints?: Partial<PodHints>;
  /** The status condition that says that an object of one of its kinds is ready. */
  readyCondition?(object: Manifest): string | undefined;
  /** The oldest Kubernetes that it runs on, as `major.minor`. */
  readonly oldestKubernetes?: string;
  /** What to do when somebody else has already made its objects, besides adopting them. */
  readonly conflictAdvice?: string;
  /** Kinds of its objects that users' objects name, and that must therefore not be deleted while they do. */
  readonly usages?: readonly Usage[];
  /** Whether a live object is one that its controller keeps for itself, so that deleting it loses nobody's data. */
  isBookkeeping?(live: Manifest): boolean;
  /** Its part of the `status` command: fields for the JSON, and a table whose first row is the heading. */
  status?(cluster: Cluster, blueprint: Blueprint): Promise<{ fields: object; table: string[][] }>;
  /** Its steps of the `verify` command. */
  readonly verify?: readonly VerifyStep[];
}

export interface WorkloadSpec {
  /**
   * How it runs twice. A `stateless` one needs nothing, and an `elected` one already elects a leader. `flag` makes its
   * container called `manager`, or else its first, do so. `single` is the reason why it cannot.
   */
  readonly replicas?: "stateless" | "elected" | { flag: string } | { single: string };
  readonly metrics?: Metrics;
  /** Whether it calls the identity provider, the database or the object store. Go and Node find the CA by themselves. */
  readonly needsCa?: boolean;
  /** Its makers' guide to upgrading, if they support only one minor version at a time. */
  readonly upgradeGuide?: string;
}

export interface Metrics {
  readonly port: number;
  /** Without it, `/metrics`. */
  readonly path?: string;
  /** They are served over HTTPS, and perhaps only to an account that may read `/metrics`. */
  readonly isSecure?: boolean;
  /** The port also serves the program's API or pages, so it must not be opened. */
  readonly isShared?: boolean;
}

/** What the user wrote under `components`, after it has been checked. */
export type GivenComponents = Readonly<Record<string, boolean | object | undefined>>;

export interface BuildContext {
  readonly common: Common;
  /** The components being built, and those that they were given as prerequisites. */
  readonly enabled: EnabledComponents;
  readonly upstream: Upstream;
  readonly credentials: Credentials;
  /** The objects of the components that come earlier. */
  readonly earlier: readonly Manifest[];
  /** Whether everything in the release that the user has not switched off is to be installed. */
  readonly isWholeRelease?: boolean;
}

export interface BuildResult {
  readonly objects: Manifest[];
  /** Those of `objects` that the user wrote. */
  readonly usersOwn?: readonly Manifest[];
  /** Those of `objects` that are only defaults. One is left out if an overlay has an object that does its job. */
  readonly defaults?: readonly Manifest[];
  /** Those of `objects` whose inputs depend on CRDs of the same run, which the plan's edges need not show. */
  readonly afterCrds?: readonly Manifest[];
  /** Those of `objects` that its program makes if they are missing, and that an earlier install may therefore have. */
  readonly mayExist?: readonly Manifest[];
  /** What somebody else's install must provide. It is verified before use. */
  readonly external?: Manifest[];
  readonly moved?: Move;
  readonly meshRequest?: MeshRequest;
  /** Images that the user chose in its settings, which `images.registry` must leave alone. */
  readonly chosenImages?: readonly (string | undefined)[];
  /** The URLs of databases and buckets outside the cluster in which it keeps data, for `status` to list. */
  readonly externalData?: readonly string[];
  /** Secrets that the user provides and that no pod mounts, so nothing fails to start without them. */
  readonly namedSecrets?: readonly NamedSecret[];
  readonly warnings?: string[];
  /** Called once the cluster's domain and the image settings have been applied to `objects`. */
  finish?(): void;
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
  /** Called once the common settings have been applied to `objects`. */
  describe(): { warning: string; meshConfig: string; objects: string };
}
