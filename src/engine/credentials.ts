import * as pulumi from "@pulumi/pulumi";
import type { Credential } from "../blueprint/credentials";
import { generate, hashOf, type Stored } from "../blueprint/generate";
import { ownerOf } from "../cluster/inventory";
import type { Loose } from "../manifest/manifest";
import type { ClusterSession } from "./cluster-session";
import { STASH } from "./names";
import type { FormerUrns } from "./renames";
import type { Values } from "./values";

/** A database keeps the password that it was initialised with, so one that the cluster already holds is kept. */
async function recoverOrGenerate(credential: Credential, session: ClusterSession | undefined): Promise<Stored> {
  const fresh = generate(credential);
  // The inventory is from before the first write, so it does not show a server that this run has just made.
  const isInUse = credential.server?.some((object) => session?.inventory.find(object)) ?? true;
  const live = isInUse ? await session?.cluster.get(credential.secret) : undefined;
  const encoded: string | undefined = live?.data?.[credential.key];
  if (encoded === undefined) return fresh;
  const held = Buffer.from(encoded, "base64").toString();
  if (credential.type === "token") return { value: held };
  // A hash that this library wrote, with no state to go with it, is of a password that nobody has seen.
  return live && ownerOf(live) ? fresh : { salt: fresh.salt, hash: held };
}

/** Keeps the first value that it is ever given in state, as a secret. */
export function stash<T>(
  name: string,
  first: T | Promise<T>,
  parent: pulumi.Resource,
  formerUrns: FormerUrns,
): pulumi.Output<T> {
  const input = pulumi.secret<Loose>(first);
  const { output } = new pulumi.Stash(
    name,
    { input },
    { parent, aliases: formerUrns(name, STASH, parent), ignoreChanges: ["input"], additionalSecretOutputs: ["output"] },
  );
  // Mocks that only echo inputs give a Stash no output.
  return pulumi.secret(pulumi.all([output, input]).apply(([kept, fresh]) => kept ?? fresh)) as pulumi.Output<T>;
}

/** Keeps a credential in state as a secret, and binds its placeholders. */
export function stashCredential(
  credential: Credential,
  values: Values,
  session: Promise<ClusterSession | undefined>,
  name: string,
  parent: pulumi.Resource,
  formerUrns: FormerUrns,
): void {
  const stored = stash(
    name,
    session.then((found) => recoverOrGenerate(credential, found)),
    parent,
    formerUrns,
  );
  if (credential.type === "token")
    return values.define(
      credential.name,
      stored.apply(({ value }) => value),
    );
  const chosen = pulumi.output(credential.given && values.bindText(credential.given));
  values.define(
    `${credential.name}.password`,
    pulumi.all([stored, chosen]).apply(([{ value }, given]) => given ?? value),
  );
  values.define(
    `${credential.name}.hash`,
    pulumi.all([stored, chosen]).apply(([kept, given]) => hashOf(kept, given)),
  );
}
