import type { Input } from "@pulumi/pulumi";
import { z } from "zod";
import { isPlainObject } from "../manifest";
import { choose, dnsName, object, secretText, text } from "./fields";
import { type Secrecy, secret } from "./secrecy";

const secretKey = object({
  /** The Secret's name. It must be in the namespace of the program that reads it. @example "database" */
  name: dnsName,
  /** The key in that Secret. @example "password" */
  key: text(/^[\w.-]+$/, "a key of a Secret: letters, digits, '-', '_' and '.'"),
});
export interface SecretKeyArgs extends z.input<typeof secretKey> {}

export const existingSecret = object({
  /** A Secret that something else manages. Its value reaches neither Pulumi's state nor a render. */
  existingSecret: secretKey,
});
export interface ExistingSecretArgs extends z.input<typeof existingSecret> {}

const rotation = object({
  /** The value is generated anew whenever this number changes. @example 1 */
  rotation: z.int().min(1),
});
export interface RotationArgs extends z.input<typeof rotation> {}

/** A credential's value, or the Secret that holds it. */
export type CredentialArgs = Input<string> | ExistingSecretArgs;
/** A credential that is generated unless it is given. */
export type GeneratedCredentialArgs = CredentialArgs | RotationArgs;

export type Supplied = string | ExistingSecretArgs;
export type Chosen = Supplied | RotationArgs;

type Value = z.ZodType<string, Input<string>>;

/** `value` checks a credential that is given directly. */
export function credential(value: Value = secretText, secrecy?: Secrecy): z.ZodType<Supplied, CredentialArgs> {
  return secret(
    choose((given) => (isPlainObject(given) ? existingSecret : value)),
    secrecy,
  );
}

export function generated(value: Value = secretText): z.ZodType<Chosen, GeneratedCredentialArgs> {
  const supplied = credential(value);
  return secret(choose((given) => (isPlainObject(given) && "rotation" in given ? rotation : supplied)));
}

export function isExisting(given: unknown): given is ExistingSecretArgs {
  return isPlainObject(given) && "existingSecret" in given;
}

export function isSupplied(given: Chosen | undefined): given is Supplied {
  return typeof given === "string" || isExisting(given);
}

/** A secret file that Kubernetes reads only under one key of a Secret. */
export function credentialAt(key: string, value: Value = secretText): z.ZodType<Supplied, CredentialArgs> {
  return credential(value, { isFile: true }).refine((given) => !isExisting(given) || given.existingSecret.key === key, {
    path: ["existingSecret", "key"],
    error: `must be "${key}", because it is read under no other key.`,
  });
}
