import * as pulumi from "@pulumi/pulumi";
import type { Credential } from "../blueprint/credentials";
import { generate, hashOf, type Stored } from "../blueprint/generate";
import { ownerOf } from "../cluster/inventory";
import { secretOf } from "../cluster/probe";
import type { Common } from "../config/common";
import { isPublished } from "../config/published";
import { allows } from "../config/unsafe";
import type { Loose } from "../manifest";
import type { SecretGate } from "../plan/model";
import type { ClusterSession } from "./cluster-session";
import { UNKNOWN } from "./sdk-internals";
import type { Values } from "./values";

/** A database keeps the password that it was initialised with, so one that the cluster already holds is kept. */
async function recoverOrGenerate(
  credential: Credential,
  session: ClusterSession | undefined,
  common: Common,
): Promise<Stored> {
  const fresh = generate(credential);
  // The inventory is from before the first write, so it does not show a server that this run has just made.
  const isInUse = credential.server?.some((object) => session?.inventory.find(object)) ?? true;
  const live = isInUse && !credential.rotation ? await session?.cluster.get(credential.secret) : undefined;
  const encoded: string | undefined = live?.data?.[credential.key];
  if (encoded === undefined) return fresh;
  const held = Buffer.from(encoded, "base64").toString();
  // The preflight has refused a published credential that a server would keep.
  if (isPublished(held) && !credential.server && !allows(common, "publishedCredentials")) return fresh;
  if (credential.type === "token") return { value: held };
  // If this library wrote the hash and the state is gone, the password is lost too, so a new one is generated.
  return live && ownerOf(live) ? fresh : { salt: fresh.salt, hash: held };
}

/** The name and the options of a Stash. */
export interface Stashing extends pulumi.CustomResourceOptions {
  name: string;
}

/** Keeps the first value that it is ever given in state, as a secret. */
export function stash<T>(first: T | Promise<T>, { name, ...opts }: Stashing): pulumi.Output<T> {
  const input = pulumi.secret<Loose>(first);
  const keeping = { ignoreChanges: ["input"], additionalSecretOutputs: ["output"] };
  const { output } = new pulumi.Stash(name, { input }, { ...opts, ...keeping });
  // Mocks that only echo inputs give a Stash no output.
  return pulumi.secret(pulumi.all([output, input]).apply(([kept, fresh]) => kept ?? fresh)) as pulumi.Output<T>;
}

/** Keeps a credential in state as a secret, and binds its placeholders. */
export function stashCredential(
  credential: Credential,
  values: Values,
  session: Promise<ClusterSession | undefined>,
  common: Common,
  stashing: Stashing,
): void {
  const { name } = credential;
  const first = session.then((found) => recoverOrGenerate(credential, found, common));
  const stored = stash(first, stashing);
  if (credential.type === "token") return values.define(name, pulumi.output(stored.value));
  const both = pulumi.all([stored, credential.given && values.bindText(credential.given)]);
  const password = both.apply(([{ value }, chosen]) => chosen ?? value);
  const hash = both.apply(([kept, chosen]) => hashOf(kept, chosen));
  values.define(`${name}.password`, password);
  values.define(`${name}.hash`, hash);
}

/**
 * The values that a workload reads from existing Secrets, for its checksum. Unknown in a preview that cannot read them.
 * They are hidden from messages, and are never an input of any resource.
 */
export async function existingValues(
  gates: readonly SecretGate[],
  session: ClusterSession | undefined,
  values: Values,
): Promise<unknown> {
  const read = async (gate: SecretGate): Promise<string | undefined> =>
    session && (await secretOf(session.cluster, gate))?.data?.[gate.dataKey];
  const encoded = await Promise.all(gates.map(read));
  for (const each of encoded) values.hide(Buffer.from(each ?? "", "base64").toString());
  return pulumi.runtime.isDryRun() && encoded.includes(undefined) ? UNKNOWN : encoded.join();
}
