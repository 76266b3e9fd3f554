import type * as pulumi from "@pulumi/pulumi";
import type { OAuth2ProxySettings } from "../config/component-args";
import type { ComponentArgs } from "./component";
import { Resident } from "./namespaces";
import type { Prerequisite } from "./provides";

export interface OAuth2ProxyArgs extends OAuth2ProxySettings, ComponentArgs {
  /** A `Gateway`. */
  gateway: Prerequisite;
  /** A `Dex`. Required unless `oidc` is set. */
  dex?: Prerequisite;
}

/** Requires a login at the gateway, and tells the web apps who the user is. */
export class OAuth2Proxy extends Resident {
  constructor(name: string, args: OAuth2ProxyArgs, opts?: pulumi.ComponentResourceOptions) {
    super("oauth2Proxy", name, args, opts);
  }
}
