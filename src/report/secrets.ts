import type { Blueprint } from "../blueprint/blueprint";
import { setSecretValue } from "../credentials/credentials";
import { generate, hashOf } from "../credentials/generate";
import type { Binding } from "../config/check";
import { KubeflowError } from "../errors";
import { fill, type Manifest, placeholder, placeholdersIn } from "../manifest";

/** Keys that name an account or a client. Any other value in a Secret is taken to be secret. */
const PUBLIC_KEY = /(^|[-_])(client[-_]id|user|user_?name)$/i;

/** What a render has in the place of a credential. */
export const WITHHELD = placeholder("hidden");

export function secretKeysOf({ data, stringData }: Manifest): string[] {
  return Object.keys({ ...data, ...stringData });
}

/** A copy in which every secret value is a placeholder. */
export function masked(secret: Manifest): Manifest {
  const copy = structuredClone(secret);
  for (const key of secretKeysOf(copy)) {
    const [first] = placeholdersIn(copy.stringData?.[key] ?? "");
    if (!PUBLIC_KEY.test(key) && !(first && first.text === copy.stringData[key])) setSecretValue(copy, key, WITHHELD);
  }
  return copy;
}

/** Values for every placeholder by its name, with credentials newly generated. */
export function freshValues({ credentials }: Blueprint, bindings: ReadonlyMap<string, Binding>): Map<string, unknown> {
  const values = new Map<string, unknown>();
  for (const [name, { value }] of bindings) {
    if (typeof value === "string") values.set(name, value);
    else if (name !== "kubeconfig")
      throw new KubeflowError(
        `${name}: is encrypted in this file, and only Pulumi can read it.`,
        "Give a file with plain values.",
      );
  }
  for (const credential of credentials) {
    const stored = generate(credential);
    if (credential.type === "token") values.set(credential.name, stored.value);
    else
      values.set(`${credential.name}.hash`, hashOf(stored, credential.given && String(fill(credential.given, values))));
    // The login page needs only the hash. The password goes beside it, because no log may show it.
    if (credential.type === "login" && !credential.given)
      setSecretValue(credential.secret, `${credential.key}_PLAIN`, stored.value ?? "");
  }
  return values;
}
