import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";
import { join } from "node:path";
import { type Manifest, sha256 } from "../manifest";
import { cacheFolder, readIfPresent, writeToCache } from "./disk";

const CIPHER = "aes-256-gcm";
const [NONCE_BYTES, TAG_BYTES] = [12, 16];

export interface CacheEntry {
  /** Undefined if there is none, or if it is damaged. */
  read(): Manifest[] | undefined;
  write(objects: readonly Manifest[]): void;
}

/** The file starts with the hash of the rest. */
export function publicEntry(identity: unknown): CacheEntry {
  const path = join("renders", sha256(JSON.stringify(identity)));
  return {
    read() {
      const entry = readIfPresent(join(cacheFolder(), path));
      if (!entry || entry.subarray(0, 64).toString() !== sha256(entry.subarray(64))) return undefined;
      return JSON.parse(entry.subarray(64).toString());
    },
    write(objects) {
      const json = JSON.stringify(objects);
      writeToCache(path, `${sha256(json)}${json}`);
    },
  };
}

/** A render that may hold secrets is encrypted with a key made from its files, so only who has those can read it. */
export function privateEntry(identity: unknown, files: ReadonlyMap<string, Buffer | string>): CacheEntry {
  const hash = createHash("sha256").update(JSON.stringify(identity));
  for (const [path, content] of files) hash.update(`${path} ${content.length} `).update(content);
  const key = hash.digest();
  const path = join("renders", sha256(key));
  return {
    read() {
      const entry = readIfPresent(join(cacheFolder(), path));
      if (!entry) return undefined;
      try {
        const decipher = createDecipheriv(CIPHER, key, entry.subarray(0, NONCE_BYTES));
        decipher.setAuthTag(entry.subarray(-TAG_BYTES));
        const parts = [decipher.update(entry.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()];
        return JSON.parse(Buffer.concat(parts).toString());
      } catch {
        return undefined;
      }
    },
    write(objects) {
      const nonce = randomBytes(NONCE_BYTES);
      const cipher = createCipheriv(CIPHER, key, nonce);
      const parts = [nonce, cipher.update(JSON.stringify(objects)), cipher.final(), cipher.getAuthTag()];
      writeToCache(path, Buffer.concat(parts));
    },
  };
}
