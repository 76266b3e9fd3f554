import * as pulumi from "@pulumi/pulumi";
import { generate, hashOf, type Stored } from "../blueprint/generate";
import type { Credential } from "../catalog/credentials";
import type { Cluster } from "../cluster/cluster";
import { ownerOf } from "../cluster/inventory";
import { STASH } from "./names";
import type { FormerUrns } from "./renames";
import type { Values } from "./values";

/** A database keeps the password that it was initialised with, so one that the cluster already holds is kept. */
async function recoverOrGenerate(credential: Credential, cluster: Cluster | undefined): Promise<Stored> {
  const fresh = generate(credential);
  const live = await cluster?.get(credential.secret);
  const encoded: string | undefined = live?.data?.[credential.key];
  if (encoded === undefined) return fresh;
  const held = Buffer.from(encoded, "base64").toString();
  if (credential.type === "token") return { value: held };
  // A hash that this library wrote, with no state to go with it, is of a password that nobody has seen.
  return ownerOf(live!) ? fresh : { salt: fresh.salt, hash: held };
}

/** Keeps a credential in state as a secret, and binds its placeholders. */
export function stashCredential(
  credential: Credential,
  values: Values,
  cluster: Promise<Cluster | undefined>,
  name: string,
  parent: pulumi.Resource,
  formerUrns: FormerUrns,
): void {
  const input = pulumi.secret(cluster.then((reachable) => recoverOrGenerate(credential, reachable)));
  const stash = new pulumi.Stash(
    name,
    { input },
    { parent, aliases: formerUrns(name, STASH, parent), ignoreChanges: ["input"], additionalSecretOutputs: ["output"] },
  );
  // Mocks that only echo inputs give a Stash no output.
  const stored = pulumi.secret(pulumi.all([stash.output, input]).apply(([kept, fresh]): Stored => kept ?? fresh));
  if (credential.type === "token")
    return values.define(
      credential.name,
      stored.apply(({ value }) => value),
    );
  const chosen = pulumi.output(credential.given && (values.bind(credential.given) as pulumi.Output<string>));
  values.define(
    `${credential.name}.password`,
    pulumi.all([stored, chosen]).apply(([{ value }, given]) => given ?? value),
  );
  values.define(
    `${credential.name}.hash`,
    pulumi.all([stored, chosen]).apply(([kept, given]) => hashOf(kept, given)),
  );
}
