import * as pulumi from "@pulumi/pulumi";
import type { IntegrationCondition } from "../cluster/integrations";
import type { KubeflowArgs } from "../config/component-args";
import { CertManager } from "./cert-manager";
import { Component } from "./component";
import { Dashboard } from "./dashboard";
import { Dex } from "./dex";
import { Gateway } from "./gateway";
import { Istio } from "./istio";
import { JobSet } from "./jobset";
import { Katib } from "./katib";
import { Knative } from "./knative";
import { KServe } from "./kserve";
import { KubeRay } from "./kuberay";
import { Kueue } from "./kueue";
import { ModelRegistry } from "./model-registry";
import { Namespaces } from "./namespaces";
import { Notebooks } from "./notebooks";
import { OAuth2Proxy } from "./oauth2-proxy";
import { Overlay } from "./overlay";
import { Pipelines } from "./pipelines";
import { Profiles } from "./profiles";
import { SparkOperator } from "./spark-operator";
import { Tensorboards } from "./tensorboards";
import { Trainer } from "./trainer";
import { TrainingOperator } from "./training-operator";
import { Volumes } from "./volumes";

/** Dex comes before oauth2-proxy, which binds the client secret that Dex generates. */
const MEMBERS = {
  namespaces: Namespaces,
  certManager: CertManager,
  istio: Istio,
  gateway: Gateway,
  dex: Dex,
  oauth2Proxy: OAuth2Proxy,
  jobset: JobSet,
  trainer: Trainer,
  kuberay: KubeRay,
  trainingOperator: TrainingOperator,
  sparkOperator: SparkOperator,
  knative: Knative,
  kserve: KServe,
  pipelines: Pipelines,
  katib: Katib,
  notebooks: Notebooks,
  tensorboards: Tensorboards,
  volumes: Volumes,
  kueue: Kueue,
  profiles: Profiles,
  dashboard: Dashboard,
  modelRegistry: ModelRegistry,
  overlays: Overlay,
};

/** The components of a `Kubeflow` that are on, by their keys under `components`. */
export type Members = { readonly [Key in keyof typeof MEMBERS]?: InstanceType<(typeof MEMBERS)[Key]> };

/** A preset of components, planned together and installed in one `pulumi up`. */
export class Kubeflow extends Component {
  /** The components that are on. */
  readonly components: Members;
  /** The platform's URL, once it serves. Undefined without a gateway. */
  readonly url: pulumi.Output<string | undefined>;
  /** The IP address or DNS name of the gateway's load balancer, if it has one. */
  readonly address: pulumi.Output<string | undefined>;
  /** The first user's email. Undefined without Dex. */
  readonly email: pulumi.Output<string | undefined>;
  /** The first user's password. Secret. */
  readonly password: pulumi.Output<string | undefined>;
  /** Kueue's condition for each integration, by name. Empty without Kueue. */
  readonly integrations: pulumi.Output<Record<string, IntegrationCondition>>;

  constructor(name: string, args: KubeflowArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("kubeflow", name, args, opts);
    const built = this.installation.blueprint.components.map((component) => component.split(".")[0]);
    const members = Object.entries(MEMBERS).filter(([key]) => built.includes(key));
    this.components = Object.freeze(
      Object.fromEntries(members.map(([key, Member]) => [key, this.addChild<Component>(Member, key)])),
    );
    const { gateway, dex, kueue } = this.components;
    this.url = this.onceServing<string | undefined>(gateway?.url);
    this.address = gateway?.address ?? pulumi.output(undefined);
    this.email = dex?.email ?? pulumi.output(undefined);
    this.password = dex?.password ?? pulumi.output(undefined);
    this.integrations = kueue?.integrations ?? pulumi.output<Record<string, IntegrationCondition>>({});
  }
}
