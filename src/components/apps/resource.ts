import type * as pulumi from "@pulumi/pulumi";
import { Component, type ComponentArgs, type Prerequisite } from "../base/resource";
import type { AppsSettings } from "./settings";
import { apps } from "./spec";

export interface AppsArgs extends AppsSettings, ComponentArgs {
  /** An `OAuth2Proxy`. */
  oauth2Proxy: Prerequisite<"oauth2Proxy">;
}

/** Routes and policies that put your own web apps behind the login. Give it to a `Dashboard` under `after` for its menu. */
export class Apps extends Component<"apps" | "gateway"> {
  constructor(name: string, args: AppsArgs, opts?: pulumi.ComponentResourceOptions) {
    super(apps, name, args, opts);
  }
}

export type { AppSettings, AppsSettings } from "./settings";
