import type { BuildContext } from "../../blueprint/spec";
import { email } from "../../config/fields";
import { KubeflowError } from "../../errors";
import { isPlaceholder, type Manifest } from "../../manifest";
import { dexIn, EXAMPLE_USER, shippedUsersOf, staticUsersOf } from "../dex/provides";
import { oauth2ProxyIn } from "../oauth2-proxy/provides";
import type { ProfilesConfig } from "./settings";

/** Gives upstream's example profile to the one static user who has taken its owner's place. */
export function settleOwner(
  { metadata, spec }: Manifest,
  emails: readonly string[],
  { enabled, upstream }: BuildContext,
): void {
  const { name } = spec.owner;
  const wasReplaced = !emails.includes(name) && shippedUsersOf(upstream).some((user) => user.email === name);
  if (!wasReplaced && !(name === EXAMPLE_USER && (dexIn(enabled)?.users || !emails.includes(name)))) return;
  if (emails.length > 1)
    throw new KubeflowError(
      `components.profiles.profiles: is required with several users, to say who owns the profile ${metadata.name}.`,
      `Write \`[{ name: ${metadata.name}, owner: ${emails[0]} }]\` to keep it, or list your own.`,
    );
  spec.owner.name = emails[0];
}

/** Kubernetes and the mesh compare names exactly, so a name that no login can give would leave its person outside. */
export function checkPeople(
  { profiles: listed = [], admins = [] }: ProfilesConfig,
  { enabled, upstream }: BuildContext,
): void {
  const providers = [oauth2ProxyIn(enabled)?.oidc, ...(dexIn(enabled)?.connectors ?? [])];
  // A connector that is given by its type may map any attribute to the name.
  const usesOtherClaim = providers.some((each) => each && ("type" in each || (each.userClaim ?? "email") !== "email"));
  const spellings = new Map(staticUsersOf(enabled, upstream).map((user) => [user.email.toLowerCase(), user.email]));
  const people = [
    ...listed.flatMap(({ owner, contributors }, at) => [
      [`profiles[${at}].owner`, owner],
      ...contributors.map((each, index) => [`profiles[${at}].contributors[${index}].email`, each.email]),
    ]),
    ...admins.map((name, at) => [`admins[${at}]`, name]),
  ];
  const problems = people.flatMap(([field, name]) => {
    const path = `components.profiles.${field}`;
    const spelling = spellings.get(name.toLowerCase()) ?? name;
    if (spelling !== name) return `${path}: the user logs in as ${spelling}. Use one spelling in both places.`;
    if (usesOtherClaim || isPlaceholder(name) || email.safeParse(name).success) return [];
    return `${path}: must be an email address, unless the login has a \`userClaim\`.`;
  });
  if (problems.length > 0) throw new KubeflowError("These people could not enter their profiles:", ...problems);
}
