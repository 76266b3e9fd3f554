import * as pulumi from "@pulumi/pulumi";
import { isLoadBalancer, keyOf } from "../../manifest";
import { describeExisting, NamespacedComponent } from "../base/resource";
import type { ComponentArgs, Prerequisite, Provides } from "../base/resource";
import { forwardedUrlOf, gatewayOf, urlOf } from "./provides";
import type { GatewaySettings } from "./settings";
import { gateway } from "./spec";

export interface GatewayArgs extends GatewaySettings, ComponentArgs {
  /** An `Istio`, or `Istio.existing()`. */
  istio: Prerequisite<"istio">;
  /** A `CertManager`, or `CertManager.existing()`. Required with `tls.issuer`. */
  certManager?: Prerequisite<"certManager">;
}

/** Kubeflow's Istio Gateway, and the proxy pods that serve it. */
export class Gateway extends NamespacedComponent<"gateway" | "istio" | "certManager"> {
  /**
   * The platform's URL, once it serves. Without a `hostname` it is the load balancer's, or else that of a port forward to
   * the gateway's Service: from 8080 to 80, or with TLS from 8443 to 443.
   */
  readonly url: pulumi.Output<string>;
  /**
   * The IP address or DNS name of the gateway's load balancer, if it has one. It does not wait for the platform, so a DNS
   * record can be made from it while a certificate is waiting for that record.
   */
  readonly address: pulumi.Output<string | undefined>;

  constructor(name: string, args: GatewayArgs, opts?: pulumi.ComponentResourceOptions) {
    super(gateway, name, args, opts);
    const { blueprint, values, scheduler } = this.installation;
    const { address, ingress } = gatewayOf(blueprint.enabled);
    const [service] = blueprint.plan.index.get("", "Service", ingress.namespace, ingress.service);
    const balancers = scheduler.resourcesOf(service && isLoadBalancer(service) ? [keyOf(service)] : []);
    this.address = pulumi.output(balancers.then((found) => found.at(0)?.status)).apply((status): string | undefined => {
      const [first] = status?.loadBalancer?.ingress ?? [];
      return first?.hostname ?? first?.ip;
    });
    const found = this.address.apply(
      (host) => urlOf(address, host?.includes(":") ? `[${host}]` : host) ?? forwardedUrlOf(address),
    );
    const configured = urlOf(address);
    this.url = this.onceServing(configured ? values.bindText(configured) : found);
  }

  /** Stands for a Gateway that others manage, in their mesh. It is verified before use, and never changed. */
  static existing(
    existing: Pick<GatewaySettings, "name" | "namespace" | "ingress" | "hostname" | "port" | "tls"> = {},
  ): Provides<"gateway" | "istio"> {
    return describeExisting(gateway, { ...existing, existing: true }, { istio: { existing: {} } });
  }
}

export type { FrontIngressSettings, FrontSettings, HttpRouteSettings, ParentRefSettings } from "./settings";
export type { GatewaySettings, IngressSettings, IssuerSettings, TlsSettings } from "./settings";
