import type * as pulumi from "@pulumi/pulumi";
import type {
  ExistingSettings,
  TrainerCrdsSettings,
  TrainerManagerSettings,
  TrainerSettings,
  TrainingRuntimesSettings,
} from "../config/component-args";
import { Component, type ComponentArgs } from "./component";
import { JobSet } from "./jobset";
import { Resident } from "./namespaces";
import { describeExisting } from "./prepare";
import type { Prerequisite, Provides } from "./provides";

export interface TrainerCrdsArgs extends TrainerCrdsSettings, ComponentArgs {}

/** The definitions of TrainJob and of the two runtime kinds. */
export class TrainerCrds extends Component {
  constructor(name: string, args: TrainerCrdsArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("trainer-crds", name, args, opts);
  }
}

export interface TrainerManagerArgs extends TrainerManagerSettings, ComponentArgs {
  /** A `TrainerCrds`. Without one, the cluster must already have them. */
  crds?: Prerequisite;
  /** A `JobSet`, or `JobSet.existing()`. Without one, JobSet is installed too. */
  jobset?: Prerequisite;
  /** A `Namespaces` that holds its namespace. Without one, the namespace is created. */
  namespaces?: Prerequisite;
}

/** Trainer's controller and its webhooks. */
export class TrainerManager extends Resident {
  constructor(name: string, args: TrainerManagerArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("trainer-manager", name, args, opts);
    if (this.isRoot && this.installation.has("jobset")) this.addChild(JobSet, "jobset");
  }
}

export interface TrainingRuntimesArgs extends TrainingRuntimesSettings, ComponentArgs {
  /** A `TrainerManager` or a `Trainer`. Without one, the cluster must already run Trainer. */
  manager?: Prerequisite;
}

/** Runtimes that TrainJobs start from. */
export class TrainingRuntimes extends Component {
  constructor(name: string, args: TrainingRuntimesArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("trainer-runtimes", name, args, opts);
  }
}

export interface TrainerArgs extends TrainerSettings, Omit<TrainerManagerArgs, "crds"> {}

/** Kubeflow Trainer v2: its CRDs, its manager and its runtimes. */
export class Trainer extends Resident {
  readonly crds: TrainerCrds;
  readonly manager: TrainerManager;
  readonly runtimes: TrainingRuntimes;

  constructor(name: string, args: TrainerArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("trainer", name, args, opts);
    if (this.isRoot && this.installation.has("jobset")) this.addChild(JobSet, "jobset");
    this.crds = this.addChild(TrainerCrds, "crds");
    this.manager = this.addChild(TrainerManager, "manager");
    this.runtimes = this.addChild(TrainingRuntimes, "runtimes");
  }

  /** Stands for a Trainer that others installed. It is verified before use, and never changed. */
  static existing({ version, ...existing }: ExistingSettings & TrainerCrdsSettings = {}): Provides {
    return describeExisting("trainer", { version, existing });
  }
}
