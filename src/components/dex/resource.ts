import * as pulumi from "@pulumi/pulumi";
import { placeholder } from "../../manifest";
import { type ComponentArgs, NamespacedComponent, type Prerequisite } from "../base/resource";
import { dexIn } from "./provides";
import type { DexSettings } from "./settings";
import { dex } from "./spec";

export interface DexArgs extends DexSettings, ComponentArgs {
  /** A `Gateway`. */
  gateway: Prerequisite<"gateway">;
}

/** Dex, which shows the login page. */
export class Dex extends NamespacedComponent<"dex" | "gateway" | "certManager"> {
  /** The first static user's email, if there is one. */
  readonly email: pulumi.Output<string | undefined>;
  /** That user's password. Secret. Undefined if only its hash is known, as after an adoption or with `existingSecret`. */
  readonly password: pulumi.Output<string | undefined>;
  /** Every static user's password, by email. Secret. */
  readonly passwords: pulumi.Output<Record<string, string | undefined>>;

  constructor(name: string, args: DexArgs, opts?: pulumi.ComponentResourceOptions) {
    super(dex, name, args, opts);
    const { blueprint, values } = this.installation;
    const logins = blueprint.credentials.filter((credential) => credential.type === "login");
    const passwords = logins.map((login) => values.bindText(placeholder(`${login.name}.password`)));
    this.email = pulumi.output(logins.at(0)?.email ?? dexIn(blueprint.enabled)?.users?.at(0)?.email);
    this.password = pulumi.secret(passwords.at(0));
    this.passwords = pulumi.secret(Object.fromEntries(logins.map(({ email }, at) => [email, passwords[at]])));
  }
}

export type { ConnectorSettings, DexSettings, TypedConnectorSettings, UserSettings } from "./settings";
