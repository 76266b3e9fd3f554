import type { Kind, Labels, Manifest, Metadata, V1RuleWithOperations } from "../manifest";
import type { Edge } from "./graph";

/** An object and the one component that owns it. */
export interface Owned {
  readonly object: Manifest;
  readonly component: string;
  /** Describes something that others installed. It shapes gates, and is neither written nor depended on. */
  readonly external?: boolean;
  /** The user wrote it, in an overlay or as a runtime. Any other object is upstream's or is made from settings. */
  readonly isUsers?: boolean;
  /** Its kind's CRD is not at hand, so it was given a namespace in case it needs one. */
  readonly hasAssumedNamespace?: boolean;
  /** The namespace that its resource is named after, if that is not the one that it is in. */
  readonly formerNamespace?: string;
  /** Another object's name differs from its own only in kustomize's hash. */
  readonly hasTwin?: boolean;
  /** A program of the platform makes it if it is missing, so one that exists and has no owner is taken over. */
  readonly mayExist?: boolean;
  /** The status condition that says that it is ready, if its kind has one. */
  readonly readyCondition?: string;
  /** An annotation that each of its pods must have been given before it counts as ready. */
  readonly podMark?: string;
  /** The keys of other people's Secrets that must exist before it is sent. */
  readonly secretGates?: readonly SecretGate[];
  /** For an external object: what to do if the cluster lacks it. */
  readonly advice?: string;
}

export interface Step extends Owned {
  readonly key: string;
  /** Direct and transitively reduced. An object is sent once all of them are ready. */
  readonly needs: readonly Edge[];
  /** Passed after `needs` are ready and before the object is sent. */
  readonly gates: readonly Gate[];
  /** The length of its longest chain of needs. */
  readonly depth: number;
}

export interface Plan {
  /** In an order that can be applied. */
  readonly steps: readonly Step[];
  /** Preferred edges that would have closed a cycle. */
  readonly dropped: readonly { key: string; edge: Edge }[];
}

/** Something that no object's status proves. Gates with the same key are passed once in a run. */
export type Gate =
  WebhookGate | LookupGate | { type: "conversion"; key: string; crd: string } | NamespaceGate | SecretGate;

/** A webhook reads from a cache, which lacks an object for a moment after it has been made. */
export interface LookupGate {
  type: "lookup";
  key: string;
  /** The id of the object that the webhook looks up. */
  used: string;
  /** The object that names it, to be sent as a dry run. */
  sample: Manifest;
}

export interface SecretGate {
  type: "secret";
  key: string;
  namespace: string;
  name: string;
  /** The key that the Secret must have. */
  dataKey: string;
  /** The path of the setting that names it. */
  setting: string;
}

export interface NamespaceGate {
  type: "namespace";
  key: string;
  namespace: string;
}

export interface WebhookGate {
  type: "webhook";
  key: string;
  /** The component that the webhook belongs to. */
  component: string;
  name: string;
  /** Absent for somebody else's webhook, whose configuration may have any name. */
  configuration?: Manifest;
  mutating: boolean;
  /** The workloads to describe if it never answers. */
  backends: Manifest[];
  /** Objects that the webhook matches, to be sent as dry runs. */
  samples: Manifest[];
  /** An annotation that the dry run must come back with. */
  mark?: string;
}

/** `Kind/name`, in any namespace and without kustomize's hash. The name may be `*`. */
export type Pattern = `${string}/${string}`;

/** A mesh's proxy that runs on each node, in place of a sidecar in each pod. */
export interface NodeProxy {
  /** The labels of the pods that it takes in. */
  readonly labels: Labels;
  readonly helpers: readonly Pattern[];
  /** The annotation that a pod gets once it has been taken in. */
  readonly mark: string;
}

/** One kind of object names another. */
export interface Usage {
  readonly used: Kind;
  readonly user: Kind;
  uses(user: Manifest, used: Metadata): boolean;
}

/** What manifests do not show. */
export interface Facts {
  /** Applied between objects of one namespace, or from any to one that has none, unless `acrossNamespaces` is set. */
  readonly orderings: readonly {
    first: Pattern;
    then: Pattern;
    reason: string;
    acrossNamespaces?: boolean;
    /** For one between components of which neither requires the other. */
    isPreferred?: boolean;
  }[];
  /** Upstream's namespaces. Elsewhere, an object of the user's that has one of upstream's names is not that object. */
  readonly namespaces?: readonly string[];
  /** Custom kinds that have no namespace, as `group/Kind`, for an overlay that is planned without their CRDs. */
  readonly clusterScoped?: readonly string[];
  /** By the webhook's name: the rules that it gives itself as it starts. */
  readonly lateRules: Readonly<Record<string, V1RuleWithOperations[]>>;
  /** By the name of the webhook's Service: how it marks a pod, and what else those pods cannot start without. */
  readonly injectors: Readonly<Record<string, { mark: string; helpers: readonly Pattern[] }>>;
  readonly nodeProxies?: readonly NodeProxy[];
  /** The objects that a webhook looks up before it admits one that names them. */
  readonly lookups?: readonly Usage[];
  /** The workload that copies a CA into objects that ask for it by annotation. */
  readonly caInjector?: Pattern;
  /** By `group/Kind`: objects whose controller makes a namespace of the same name, with these labels. */
  readonly namespaceMakers: Readonly<Record<string, Labels>>;
}
