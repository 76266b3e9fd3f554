import { sha256 } from "../manifest";

/** The SHA-256 of each credential that upstream's manifests publish. */
const PUBLISHED = new Set([
  // The example user's password, and its bcrypt hash.
  "1718c24b10aeb8099e3fc44960ab6949ab76a267352459f203ea1036bec382c2",
  "c154376989fcff516b441dcc647bfe75780c80caf4f0d10012f98f93db0aa510",
  // Dex's client secret, and oauth2-proxy's cookie secret.
  "462a0aa7e3ad7e72bcc06fd22a504044f4a4c79033231b9dc8900ad84fbe29b9",
  "80c8cb5e94a392a3d8fc7cf03d8a73bf68788e684466a02393405c717243c900",
  // The object store's key, and the passwords of the databases.
  "179c076ac522159dbbd50d4f1d84faf05551fe5b59d7e5824a800d46559fb1d1",
  "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
  "a942b37ccfaf5a813b1432caa209a43b9d144e47ad0de1549c289c253e556cd5",
]);

export function isPublished(value: string): boolean {
  return PUBLISHED.has(sha256(value));
}

/** Whether a file has a published credential in it. The short ones are ordinary words, and are not looked for. */
export function holdsPublished(text: string): boolean {
  return (text.match(/[\w$./]{32,60}/g) ?? []).some(isPublished);
}
