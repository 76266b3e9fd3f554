import { Provider } from "@pulumi/kubernetes/provider";
import type * as pulumi from "@pulumi/pulumi";
import type { Common } from "../../config/common";
import { cached } from "../../manifest";
import type { ProviderName } from "../decide";
import type { Values } from "../values";
import { CrdProviderResource } from "./hashed-crd";
import { copyProvider, UPDATES_CONFIG_MAPS, UPSERTS } from "./provider-copy";

/** The providers through which one installation writes. All of them reach the same cluster. */
export class Providers {
  /** The caller's. Undefined for the default provider. */
  readonly given?: pulumi.ProviderResource;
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
      this.given = new Provider(`${name}/provider`, args, { parent });
    } else {
      this.given =
        parent.getProvider("kubernetes:core/v1:Namespace") ?? prerequisites.find(({ given }) => given)?.given;
    }
  }

  /** A copy is registered when it is first used. */
  named(purpose: ProviderName): pulumi.ProviderResource | undefined {
    return purpose === "given" ? this.given : this.copy(purpose);
  }

  /**
   * Pulumi gives a provider a new ID when its cluster changes, and CRDs record it so that they follow. A program cannot
   * see the default provider's ID, so the ID of a copy is used in its place.
   */
  id(): pulumi.Output<string> {
    return (this.given ?? this.copy("configMaps")).id;
  }

  private copy(purpose: ProviderName): pulumi.ProviderResource {
    const { given, common, parent } = this;
    const name = `${this.name}/${purpose}`;
    return cached(this.made, purpose, () =>
      purpose === "crds"
        ? new CrdProviderResource(name, given, common.timeoutSeconds, parent)
        : copyProvider(name, { ...UPSERTS, ...(purpose !== "objects" && UPDATES_CONFIG_MAPS) }, given, parent),
    );
  }
}
