import { randomUUID } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import type { Manifest } from "../manifest";
import type { Stashing } from "./credentials";
import { known } from "./outputs";

/** Every component has an object of one of these kinds. Marking all objects would only enlarge the state. */
const MARKED_KINDS = ["Namespace", "ServiceAccount", "Secret"];

export function skipsCheckpoints(): boolean {
  return /^(1|true)$/i.test(process.env.PULUMI_SKIP_CHECKPOINTS ?? "");
}

export function carriesStateId({ apiVersion, kind }: Manifest): boolean {
  return apiVersion === "v1" && MARKED_KINDS.includes(kind);
}

/**
 * A random id that tells this state from another whose project, stack and component have the same names. Pulumi has saved
 * it before the first object is written, so a killed run still knows its own objects. Without checkpoints that is not so,
 * and a state that begins without them has no id.
 */
export async function stashStateId({ name, ...opts }: Stashing): Promise<string | undefined> {
  const input = skipsCheckpoints() ? "" : randomUUID();
  const { output } = new pulumi.Stash(name, { input }, { ...opts, ignoreChanges: ["input"] });
  return (await known<string>(output))?.value || undefined;
}
