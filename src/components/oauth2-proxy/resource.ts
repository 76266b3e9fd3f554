import type * as pulumi from "@pulumi/pulumi";
import { type ComponentArgs, NamespacedComponent, type Prerequisite } from "../base/resource";
import type { OAuth2ProxySettings } from "./settings";
import { oauth2Proxy } from "./spec";

export interface OAuth2ProxyArgs extends OAuth2ProxySettings, ComponentArgs {
  /** A `Gateway`. */
  gateway: Prerequisite<"gateway">;
  /** A `Dex`. Required unless `oidc` is set. */
  dex?: Prerequisite<"dex">;
}

/** Requires a login at the gateway, and tells the web apps who the user is. */
export class OAuth2Proxy extends NamespacedComponent<"oauth2Proxy" | "gateway" | "certManager" | "dex"> {
  constructor(name: string, args: OAuth2ProxyArgs, opts?: pulumi.ComponentResourceOptions) {
    super(oauth2Proxy, name, args, opts);
  }
}

export type { OAuth2ProxySettings, TokenSettings } from "./settings";
