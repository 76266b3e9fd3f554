import type * as pulumi from "@pulumi/pulumi";
import type { ExistingSettings } from "../base";
import { Component, describeExisting, NamespacedComponent } from "../base/resource";
import type { ComponentArgs, Prerequisite, Provides } from "../base/resource";
import { JobSet } from "../jobset/resource";
import type {
  TrainerCrdsSettings,
  TrainerManagerSettings,
  TrainerSettings,
  TrainingRuntimesSettings,
} from "./settings";
import { trainer, trainerCrds, trainerManager, trainerRuntimes } from "./spec";
import { onePart, wholeTrainer } from "./standalone";

type TrainerIds = "trainer" | "trainer-crds" | "trainer-manager" | "jobset" | "namespaces";

export interface TrainerCrdsArgs extends TrainerCrdsSettings, ComponentArgs {}

/** The CRDs of TrainJob and of the two runtime kinds. */
export class TrainerCrds extends Component<"trainer" | "trainer-crds"> {
  constructor(name: string, args: TrainerCrdsArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super(onePart(trainerCrds), name, args, opts);
  }
}

export interface TrainerManagerArgs extends TrainerManagerSettings, ComponentArgs {
  /** A `TrainerCrds`. Without one, the cluster must already have them. */
  crds?: Prerequisite<"trainer-crds">;
  /** A `JobSet`, or `JobSet.existing()`. Without one, JobSet is installed too. */
  jobset?: Prerequisite<"jobset">;
  /** A `Namespaces` that holds its namespace. Without one, the namespace is created. */
  namespaces?: Prerequisite<"namespaces">;
}

/** Trainer's controller and its webhooks. */
export class TrainerManager extends NamespacedComponent<TrainerIds> {
  constructor(name: string, args: TrainerManagerArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super(onePart(trainerManager), name, args, opts);
    if (this.isRoot && this.installation.has("jobset")) this.addChild(JobSet, "jobset");
  }
}

export interface TrainingRuntimesArgs extends TrainingRuntimesSettings, ComponentArgs {
  /** A `TrainerManager` or a `Trainer`. Without one, the cluster must already run Trainer. */
  manager?: Prerequisite<"trainer-manager">;
}

/** Runtimes that TrainJobs start from. */
export class TrainingRuntimes extends Component<TrainerIds> {
  constructor(name: string, args: TrainingRuntimesArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super(onePart(trainerRuntimes), name, args, opts);
  }
}

export interface TrainerArgs extends TrainerSettings, Omit<TrainerManagerArgs, "crds"> {}

/** Kubeflow Trainer v2: its CRDs, its manager and its runtimes. */
export class Trainer extends NamespacedComponent<TrainerIds> {
  readonly crds: TrainerCrds;
  readonly manager: TrainerManager;
  readonly runtimes: TrainingRuntimes;

  constructor(name: string, args: TrainerArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super(wholeTrainer, name, args, opts);
    if (this.isRoot && this.installation.has("jobset")) this.addChild(JobSet, "jobset");
    this.crds = this.addChild(TrainerCrds, "crds");
    this.manager = this.addChild(TrainerManager, "manager");
    this.runtimes = this.addChild(TrainingRuntimes, "runtimes");
  }

  /** Stands for a Trainer that others installed. It is verified before use, and never changed. */
  static existing({ version, ...existing }: ExistingSettings & TrainerCrdsSettings = {}): Provides<TrainerIds> {
    return describeExisting(trainer, { version, existing });
  }
}

export type {
  TrainerCrdsSettings,
  TrainerManagerSettings,
  TrainerSettings,
  TrainingRuntimesSettings,
} from "./settings";
