import * as pulumi from "@pulumi/pulumi";
import * as classes from "../resources";
import { OVERLAYS, PLATFORM } from "../../blueprint/catalog";
import { type AnyComponent, Component } from "../base/resource";
import type { IntegrationCondition } from "../kueue/integrations";
import { COMPONENTS } from "..";
import type { KubeflowArgs } from "./settings";

type ClassNames = { [Id in keyof typeof COMPONENTS]: (typeof COMPONENTS)[Id]["className"] } & { overlays: "Overlay" };

/** The components of a `Kubeflow` that are on, by their keys under `components`. */
export type Members = { readonly [Id in keyof ClassNames]?: InstanceType<(typeof classes)[ClassNames[Id]]> };

/** A preset of components, planned together and installed in one `pulumi up`. */
export class Kubeflow extends Component<AnyComponent> {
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
    super(PLATFORM, name, args, opts);
    const built = [...this.installation.blueprint.results.keys()].map((component) => component.split(".")[0]);
    const types = [...Object.values(COMPONENTS), { ...OVERLAYS, className: "Overlay" as const }].filter(({ id }) =>
      built.includes(id),
    );
    this.components = Object.freeze(
      Object.fromEntries(
        types.map(({ id, className }) => [id, this.addChild<Component<never>>(classes[className], id)]),
      ),
    );
    const { gateway, dex, kueue } = this.components;
    this.url = this.onceServing<string | undefined>(gateway?.url);
    this.address = gateway?.address ?? pulumi.output(undefined);
    this.email = dex?.email ?? pulumi.output(undefined);
    this.password = dex?.password ?? pulumi.output(undefined);
    this.integrations = kueue?.integrations ?? pulumi.output<Record<string, IntegrationCondition>>({});
  }
}

export type { ComponentsArgs, KubeflowArgs } from "./settings";
