import { randomBytes } from "node:crypto";
import { genSaltSync, hashSync } from "bcryptjs";
import type { Credential } from "./credentials";

/** What is kept in state for a credential. */
export interface Stored {
  /** Absent for an adopted login, of which only the hash is known. */
  value?: string;
  salt?: string;
  hash?: string;
}

/** This is the lowest cost that Dex accepts. A higher one would slow every run, since each computes the hash again. */
const BCRYPT_COST = 10;

export function generate(credential: Credential): Stored {
  const length = credential.type === "token" ? credential.length : 32;
  const value = randomBytes(length / 2).toString("hex");
  return credential.type === "token" ? { value } : { value, salt: genSaltSync(BCRYPT_COST) };
}

/** A fixed salt gives the same hash on every run, so that a password which has not changed shows no diff. */
export function hashOf({ value, salt, hash }: Stored, chosen: string | undefined): string {
  if (chosen === undefined && hash) return hash;
  const password = chosen ?? value;
  if (password === undefined) throw new Error("A stored login has neither a password nor a hash.");
  return hashSync(password, salt);
}
