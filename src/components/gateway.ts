import type * as pulumi from "@pulumi/pulumi";
import { publicUrlOf } from "../catalog/entrance";
import type { GatewaySettings } from "../config/component-args";
import type { ComponentArgs } from "./component";
import { Resident } from "./namespaces";
import { describeExisting } from "./prepare";
import type { Prerequisite, Provides } from "./provides";

export interface GatewayArgs extends GatewaySettings, ComponentArgs {
  /** An `Istio`, or `Istio.existing()`. */
  istio: Prerequisite;
  /** A `CertManager`, or `CertManager.existing()`. Required with `tls.issuer`. */
  certManager?: Prerequisite;
}

/** Kubeflow's Istio Gateway, and the proxy pods that serve it. */
export class Gateway extends Resident {
  /** The platform's address. Without a `hostname` it is that of a port forward from 8080 to the gateway's Service. */
  readonly url: pulumi.Output<string>;

  constructor(name: string, args: GatewayArgs, opts?: pulumi.ComponentResourceOptions) {
    super("gateway", name, args, opts);
    const { blueprint, values } = this.installation;
    this.url = this.onceServing(
      values.bind(publicUrlOf(blueprint.site) ?? "http://localhost:8080") as pulumi.Input<string>,
    );
  }

  /** Stands for a Gateway that others manage, in their mesh. It is verified before use, and never changed. */
  static existing(
    existing: Pick<GatewaySettings, "name" | "namespace" | "ingress" | "hostname" | "tls"> = {},
  ): Provides {
    return describeExisting("gateway", { ...existing, existing: true }, { istio: { existing: {} } });
  }
}
