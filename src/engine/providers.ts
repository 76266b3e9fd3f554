import { Provider } from "@pulumi/kubernetes/provider";
import type * as pulumi from "@pulumi/pulumi";
import type { Common } from "../config/common";
import { cached } from "../manifest";
import type { Step } from "../plan/model";
import { CrdProviderResource } from "./crds/resource";
import { copyProvider, UPDATES_CONFIG_MAPS, UPSERTS } from "./provider-copy";
import { inputsOfProvider, isMocked } from "./sdk-internals";
import type { Values } from "./values";

/** The providers through which one installation writes. All of them reach the same cluster. */
export class Providers {
  /** Undefined for the default provider. */
  readonly main?: pulumi.ProviderResource;
  private readonly adopter?: pulumi.ProviderResource;
  private readonly made = new Map<string, pulumi.ProviderResource>();

  constructor(
    private readonly name: string,
    private readonly parent: pulumi.ComponentResource,
    private readonly common: Common,
    values: Values,
    prerequisites: readonly Providers[],
  ) {
    if (common.kubeconfig) {
      // Without an identifier, a kubeconfig that is unknown or has a new endpoint plans the replacement of every object.
      const args = { kubeconfig: values.bindText(common.kubeconfig), clusterIdentifier: "pulumi-kubeflow" };
      this.main = new Provider(`${name}/provider`, args, { parent });
    } else {
      this.main = parent.getProvider("kubernetes:core/v1:Namespace") ?? prerequisites.find(({ main }) => main)?.main;
    }
    if (common.adopt) this.adopter = this.copy("adopt", { ...UPSERTS, ...UPDATES_CONFIG_MAPS });
  }

  /**
   * Every object is created by a server-side apply, so that its fields have one manager from the start and a run can take
   * up what a killed one made. The platform's ConfigMaps are updated in place, as some controllers act on a deletion.
   */
  writerOf({ object, isUsers }: Step): pulumi.ProviderResource | undefined {
    const { main, adopter } = this;
    // A copy needs the provider's inputs to say all about its cluster.
    if (adopter || isMocked() || (main && !inputsOfProvider(main))) return adopter ?? main;
    return object.kind === "ConfigMap" && !isUsers ? this.forConfigMaps() : this.copy("objects", UPSERTS);
  }

  forHashedCrds(): pulumi.ProviderResource {
    const { name, main, common, parent } = this;
    return cached(
      this.made,
      "crds",
      () => new CrdProviderResource(`${name}/crds`, main, common.timeoutSeconds, parent),
    );
  }

  /** Pulumi gives a provider a new ID when its cluster changes. The default provider's is hidden, so a copy's serves. */
  id(): pulumi.Output<string> {
    return (this.main ?? this.forConfigMaps()).id;
  }

  private forConfigMaps(): pulumi.ProviderResource {
    return this.copy("configMaps", { ...UPSERTS, ...UPDATES_CONFIG_MAPS });
  }

  private copy(purpose: string, settings: pulumi.Inputs): pulumi.ProviderResource {
    return cached(this.made, purpose, () => copyProvider(`${this.name}/${purpose}`, settings, this.main, this.parent));
  }
}
