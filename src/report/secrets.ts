import type { Blueprint } from "../blueprint/blueprint";
import { generate, hashOf } from "../blueprint/generate";
import { setSecretValue } from "../catalog/credentials";
import type { Binding } from "../config/check";
import { KubeflowError } from "../errors";
import { fingerprint } from "../manifest/digest";
import type { Manifest } from "../manifest/manifest";
import { filtered, placeholder, placeholdersIn } from "../manifest/placeholder";

/** Keys that name an account or a client. Any other value in a Secret is taken to be secret. */
const PUBLIC_KEY = /(^|[-_])(client[-_]id|user|user_?name)$/i;

export function secretKeysOf({ data, stringData }: Manifest): string[] {
  return Object.keys({ ...data, ...stringData });
}

/** A copy in which every secret value is a placeholder. */
export function masked(secret: Manifest): Manifest {
  const copy = structuredClone(secret);
  for (const key of secretKeysOf(copy)) {
    const [first] = placeholdersIn(copy.stringData?.[key] ?? "");
    if (!PUBLIC_KEY.test(key) && !(first && first.text === copy.stringData[key]))
      setSecretValue(copy, key, placeholder("hidden"));
  }
  return copy;
}

/** Values for every placeholder, with credentials newly generated. */
export function freshValues({ credentials }: Blueprint, bindings: ReadonlyMap<string, Binding>): Map<string, unknown> {
  const values = new Map<string, unknown>();
  const define = (name: string, value: unknown): unknown =>
    values.set(placeholder(name), value).set(filtered(placeholder(name), "sha256"), fingerprint(value));
  for (const [name, { value }] of bindings) {
    if (typeof value === "string") define(name, value);
    else if (name !== "kubeconfig")
      throw new KubeflowError(
        `${name}: is encrypted in this file, and only Pulumi can read it.`,
        "Give a file with plain values.",
      );
  }
  for (const credential of credentials) {
    const stored = generate(credential);
    if (credential.type === "token") define(credential.name, stored.value);
    else define(`${credential.name}.hash`, hashOf(stored, credential.given && String(values.get(credential.given))));
    // Dex needs only the hash. The password goes beside it, because no log may show it.
    if (credential.type === "login" && !credential.given)
      setSecretValue(credential.secret, `${credential.key}_PLAIN`, stored.value!);
  }
  return values;
}
