import { mapLeaves, type Loose, visitHolders } from "../../manifest";

const HIDDEN = "[secret]";
/** A shorter text is in nearly every line, and is no secret. */
const SHORTEST = 4;
/** In a file that is secret as a whole, such as a kubeconfig: the keys whose values are secrets by themselves too. */
const INNER_KEY = /auth|token|password|secret|key/i;

/** Credentials that no Secret holds, because a program has issued them or a user has sent them. The first group is kept. */
const FORMS = [
  /()-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)/g,
  /()\beyJ[\w-]{8,}\.[\w-]+\.[\w-]*/g,
  /()\$2[aby]\$\d\d\$[./\w]{53}/g,
  /(\b(?:Bearer|Basic) )[\w.~+/=-]{8,}/g,
  /(:\/\/[^\s/:@]{1,200}:)[^\s/@]{1,500}(?=@)/g,
  /(oauth2_proxy\w{0,40}=)[^\s;"']+/g,
  /((?:[?&]|\\u0026)(?:code|state|hmac|password|\w{0,20}token|X-Amz-(?:Signature|Credential|Security-Token))=)[^\s&"'\\]+/gi,
];

function innerSecretsOf(text: string): string[] {
  const found = [...text.matchAll(/^\s*([\w-]+): *["']?([^\s"']+)/gm)].flatMap(([, key, value]) =>
    INNER_KEY.test(key) ? value : [],
  );
  try {
    visitHolders(JSON.parse(text), (holder) => {
      for (const [key, value] of Object.entries(holder))
        if (INNER_KEY.test(key) && typeof value === "string") found.push(value);
      // A Docker config's `auth` is the user's name and password, in base64.
      if (typeof holder.auth === "string")
        found.push(
          Buffer.from(holder.auth, "base64")
            .toString()
            .replace(/^[^:]*:/, ""),
        );
    });
  } catch {
    // It is no JSON, and its lines have been searched.
  }
  return found;
}

/** Makes a function that hides these secrets in any data: whole, line by line, and as logs and URLs spell them. */
export function redactor(secrets: Iterable<string>): <T>(data: T) => T {
  const spellings = [...secrets]
    .flatMap((secret) => [secret, ...secret.split("\n").map((line) => line.trim()), ...innerSecretsOf(secret)])
    .filter((secret) => secret.length >= SHORTEST)
    .flatMap((secret) => [
      secret,
      Buffer.from(secret).toString("base64").replace(/=+$/, ""),
      encodeURIComponent(secret),
      new URLSearchParams({ "": secret }).toString().slice(1),
      JSON.stringify(secret).slice(1, -1),
      // Go's JSON escapes three more characters.
      JSON.stringify(secret)
        .slice(1, -1)
        .replace(/[<>&]/g, (mark) => `\\u00${mark.charCodeAt(0).toString(16)}`),
    ]);
  const longestFirst = [...new Set(spellings)].sort((left, right) => right.length - left.length);
  const withoutKnown = (text: string): string =>
    longestFirst.reduce(
      (result, secret) => (secret.length > result.length ? result : result.replaceAll(secret, HIDDEN)),
      text,
    );
  const hide = (text: string): string =>
    FORMS.reduce((result, form) => result.replace(form, `$1${HIDDEN}`), withoutKnown(text));
  return (data): Loose => mapLeaves(data, (leaf) => (typeof leaf === "string" ? hide(leaf) : leaf), withoutKnown);
}
