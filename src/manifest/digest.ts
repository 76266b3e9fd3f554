import { createHash, createHmac } from "node:crypto";

export function sha256(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}

/** A short fingerprint of plain data, for telling that it changed. */
export function fingerprint(value: unknown): string {
  return sha256(JSON.stringify(value)).slice(0, 16);
}

/** A fingerprint against which nobody who lacks the key can check a guess. */
export function keyedFingerprint(text: string, key: string): string {
  return createHmac("sha256", key).update(text).digest("hex").slice(0, 16);
}
