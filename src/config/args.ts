import type { Input } from "@pulumi/pulumi";
import type { Manifest } from "../manifest/manifest";

/** Settings that every component takes. `Kubeflow` hands them to all of its components. */
export interface CommonArgs {
  /**
   * The cluster, as a kubeconfig's contents or path. Without it the `provider` option is used, or else the default
   * Kubernetes provider. It may be secret, and unknown in a preview.
   */
  kubeconfig?: Input<string>;
  /** A Kubeflow release whose lock ships with the library. The default is `"26.03"`. */
  release?: string;
  /** The path of a file made by `pulumi-kubeflow lock`, for any other release, commit or fork. */
  lock?: string;
  /** How long to wait for any one object or webhook. The default is 600. */
  timeoutSeconds?: number;
  /** Refuse any `up` or `destroy` that would delete users' data. The default is true. */
  protectData?: boolean;
  /**
   * False turns off the library's own waits, its proofs that webhooks answer, and the checks that only save time. Only the
   * provider's waits remain, so a first install may fail. The checks against a loss still run. The default is true.
   */
  gates?: boolean;
  /** Take over objects that already exist, keeping their UIDs and credentials. The default is false. */
  adopt?: boolean;
  /** False drops descriptions from CRD schemas. It shrinks Pulumi's state, and empties `kubectl explain`. */
  crdDescriptions?: boolean;
  /** Where images are pulled from. */
  images?: ImagesArgs;
  /** The cluster's DNS domain, which is also the trust domain of the mesh that is installed. */
  clusterDomain?: Input<string>;
  /** Sets what this Kubernetes distribution needs. */
  distribution?: "gke" | "eks" | "aks" | "k3s" | "openshift";
  /** Where the platform's own pods run. DaemonSets and users' pods are not moved. */
  scheduling?: SchedulingArgs;
  /** The platform's volumes. */
  storage?: StorageArgs;
  /** Changes to any object, applied in order after every other setting and before planning. */
  patches?: PatchArgs[];
  /** Called with each object after `patches`. Change it in place, return another, or return null to leave it out. */
  transform?: (object: Manifest) => Manifest | null | undefined | void;
}

export interface ImagesArgs {
  /** A prefix for each of upstream's images. `ghcr.io/a/b:1` becomes `<registry>/a/b:1`, and `mysql:8` `<registry>/library/mysql:8`. */
  registry?: Input<string>;
  /**
   * Replacements by upstream image, with or without its tag. A replacement is used as it is, without `registry`, and
   * one that is plain text with no tag keeps upstream's. A key that matches no image is an error.
   */
  overrides?: Record<string, Input<string>>;
  /** Secrets that pods pull with: the name of one that you provide in each namespace, or one to create in them. */
  pullSecrets?: (Input<string> | PullSecretArgs)[];
}

export interface PullSecretArgs {
  /** The Secret's name. */
  name: string;
  /** The contents of a Docker `config.json`. Always kept secret. */
  dockerConfigJson: Input<string>;
}

export interface SchedulingArgs {
  /** Node labels that the pods require. */
  nodeSelector?: Record<string, Input<string>>;
  /** Added to each pod's own. */
  tolerations?: TolerationArgs[];
  /** By `<workload>` for its first container, or by `<workload>/<container>`. Merged into upstream's amounts. */
  resources?: Record<string, ResourcesArgs>;
}

export interface TolerationArgs {
  /** The taint's key. Leave it out, with `Exists`, to tolerate every taint. */
  key?: Input<string>;
  /** The default is `Equal`. */
  operator?: "Equal" | "Exists";
  /** The taint's value. */
  value?: Input<string>;
  /** Leave it out to match every effect. */
  effect?: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
  /** How long a pod stays after a `NoExecute` taint appears. */
  tolerationSeconds?: number;
}

/** A Kubernetes quantity, such as `"500m"`, `"2Gi"` or `4`. */
export type Quantity = Input<string | number>;

export interface ResourcesArgs {
  /** By resource name, such as `cpu`. */
  requests?: Record<string, Quantity>;
  /** By resource name, such as `memory`. */
  limits?: Record<string, Quantity>;
}

export interface StorageArgs {
  /** The class of every claim, and of notebooks' workspaces. It cannot be changed once claims exist. */
  className?: Input<string>;
}

export interface PatchArgs {
  /** The objects to change. Matching none is an error. */
  target: PatchTarget;
  /** A map is a strategic-merge patch, and a list is a JSON patch. Values in it may be Outputs. */
  patch: Record<string, unknown> | Record<string, unknown>[];
}

export interface PatchTarget {
  /** Such as `Deployment`. */
  kind?: string;
  /** With or without kustomize's hash. */
  name?: string;
  /** After any change of namespace by another setting. */
  namespace?: string;
  /** The API group, to tell apart kinds of one name. */
  group?: string;
  /** Labels that the object must have. */
  labels?: Record<string, string>;
}
