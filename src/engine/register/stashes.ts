// What an installation keeps in Pulumi's state beside its objects.
import { randomUUID } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import type { Credential } from "../../credentials/credentials";
import { generate, hashOf, type Stored } from "../../credentials/generate";
import type { Loose } from "../../manifest";
import { isSwitchedOn } from "../mode";
import { known } from "../outputs";
import type { Values } from "../values";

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

/** Keeps a credential in state, and binds its placeholders. It is generated unless one is `kept` from the cluster. */
export function stashCredential(
  credential: Credential,
  kept: Promise<Stored | undefined>,
  values: Values,
  stashing: Stashing,
): void {
  const { name } = credential;
  const fresh = generate(credential);
  const stored = stash(
    kept.then((held): Stored => (held ? { salt: fresh.salt, ...held } : fresh)),
    stashing,
  );
  if (credential.type === "token") return values.define(name, pulumi.output(stored.value));
  const both = pulumi.all([stored, credential.given && values.bindText(credential.given)]);
  const password = both.apply(([{ value }, chosen]) => chosen ?? value);
  const hash = both.apply(([held, chosen]) => hashOf(held, chosen));
  values.define(`${name}.password`, password);
  values.define(`${name}.hash`, hash);
}

/**
 * A random id that tells this state from another whose project, stack and component have the same names. Pulumi has saved
 * it before the first object is written, so a killed run still knows its own objects. Without checkpoints that is not so,
 * and a state that begins without them has no id.
 */
export async function stashStateId({ name, ...opts }: Stashing): Promise<string | undefined> {
  const input = isSwitchedOn("PULUMI_SKIP_CHECKPOINTS") ? "" : randomUUID();
  const { output } = new pulumi.Stash(name, { input }, { ...opts, ignoreChanges: ["input"] });
  return (await known<string>(output))?.value || undefined;
}

/** Puts the release on record, for a later run that names none. No object is written until Pulumi has saved it. */
export async function stashRelease(release: string, { name, ...opts }: Stashing): Promise<void> {
  await known(new pulumi.Stash(name, { input: release }, opts).urn);
}

/**
 * `pulumi destroy --skip-preview` deletes resources until it meets a protected one. This one depends on all the others, so
 * it is met first and nothing is deleted. It is registered even without `protectData`, because Pulumi lifts a resource's
 * protection only when the program registers that resource again.
 */
export function guardAgainstDestroy(
  { name, ...opts }: Stashing,
  isOn: boolean,
  last: Promise<pulumi.Resource[]>,
): void {
  const input = "Set protectData to false and run pulumi up before you destroy or remove this installation.";
  new pulumi.Stash(name, { input }, { ...opts, protect: isOn || undefined, dependsOn: last });
}
