import { KubeflowError, suggest } from "../errors";
import type { Frontend } from "./step";

/** Who `verify` acts as. With neither a token nor a password, `missing` says why there is no login. */
export interface Identity {
  readonly user: string;
  readonly token?: string;
  readonly password?: string;
  readonly missing?: string;
}

export interface Given {
  readonly user?: string;
  readonly token?: string;
  /** Called only if the user has a password. It gives none where there is nobody to ask. */
  password(user: string): Promise<string | undefined>;
}

export async function identityOf(
  { staticUsers: emails, userClaim }: Frontend,
  { user: chosen, token, password: ask }: Given,
): Promise<Identity> {
  if (token && chosen)
    throw new KubeflowError("--user: KUBEFLOW_TOKEN is set too, and names its own user.", "Remove one of them.");
  if (token) return { user: userOf(token, userClaim), token };
  if (chosen && !emails.includes(chosen))
    throw new KubeflowError(`--user: ${chosen} is not a static user of this config. ${suggest(chosen, emails)}`);
  const user = chosen ?? emails.at(0);
  if (!user)
    return {
      user: "nobody@verify.invalid",
      missing: "There is no static user to log in as. Set KUBEFLOW_TOKEN to a token that the gateway accepts.",
    };
  const password = await ask(user);
  return password ? { user, password } : { user, missing: `There is no password for ${user}. Set KUBEFLOW_PASSWORD.` };
}

/** The gateway names a person by one claim of their token, and a service account by its `sub`. */
function userOf(token: string, claim: string): string {
  try {
    const { [claim]: email, sub } = JSON.parse(Buffer.from(token.split(".")[1], "base64url").toString());
    if (/^[\w.-]+$/.test(token) && typeof (email ?? sub) === "string") return email ?? sub;
  } catch {
    // The parser's message would quote the token.
  }
  throw new KubeflowError(
    "KUBEFLOW_TOKEN: is not a JSON Web Token that names a user.",
    'Give the token alone, without "Bearer".',
  );
}
