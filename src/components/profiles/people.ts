import type { BuildContext, EnabledComponents } from "../../blueprint/spec";
import { email } from "../../config/fields";
import { KubeflowError } from "../../errors";
import { isPlaceholder, type Manifest } from "../../manifest";
import { dexIn, EXAMPLE_USER, shippedUsersOf, staticUsersOf } from "../dex/provides";
import { admits, oauth2ProxyIn } from "../oauth2-proxy/provides";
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

/** Each name that is known by now, with its setting. A suspended profile's owner is only on record, and so counts as no owner. */
function peopleIn({ profiles = [], admins = [] }: ProfilesConfig): { path: string; name: string; isOwner?: boolean }[] {
  const people = [
    ...profiles.flatMap(({ owner, contributors, suspend }, at) => [
      { path: `profiles[${at}].owner`, name: owner, isOwner: !suspend },
      ...contributors.map((each, index) => ({
        path: `profiles[${at}].contributors[${index}].email`,
        name: each.email,
      })),
    ]),
    ...admins.map((name, at) => ({ path: `admins[${at}]`, name })),
  ];
  return people
    .filter(({ name }) => !isPlaceholder(name))
    .map((each) => ({ ...each, path: `components.profiles.${each.path}` }));
}

const OUTSIDE = "is in none of `components.oauth2Proxy.emailDomains`";

/** Kubernetes and the mesh compare names exactly, so a name that no login can give would leave its person outside. */
export function checkPeople(settings: ProfilesConfig, { enabled, upstream }: BuildContext): void {
  const login = oauth2ProxyIn(enabled);
  const providers = [login?.oidc, ...(dexIn(enabled)?.connectors ?? [])];
  // A connector that is given by its type may map any attribute to the name.
  const usesOtherClaim = providers.some((each) => each && ("type" in each || (each.userClaim ?? "email") !== "email"));
  const spellings = new Map(staticUsersOf(enabled, upstream).map((user) => [user.email.toLowerCase(), user.email]));
  const problems = peopleIn(settings).flatMap(({ path, name, isOwner }) => {
    const spelling = spellings.get(name.toLowerCase()) ?? name;
    if (spelling !== name) return `${path}: the user logs in as ${spelling}. Use one spelling in both places.`;
    if (!usesOtherClaim && !email.safeParse(name).success)
      return `${path}: must be an email address, unless the login has a \`userClaim\`.`;
    return isOwner && !admits(login, name) ? `${path}: ${OUTSIDE}. Add its domain, or name another owner.` : [];
  });
  if (problems.length > 0) throw new KubeflowError("These people could not enter their profiles:", ...problems);
}

/** Such people keep their roles for `kubectl`, which may be all that they were meant to have. */
export function doubtsAboutPeople(settings: ProfilesConfig, enabled: EnabledComponents): string[] {
  const people = peopleIn(settings);
  const warning = (applies: (name: string) => boolean, cause: string): string[] => {
    const [first, ...others] = people.filter(({ name }) => applies(name));
    return first ? [`${first.path}${others.length > 0 ? `, like ${others.length} more` : ""}: ${cause}`] : [];
  };
  return [
    ...warning((name) => !admits(oauth2ProxyIn(enabled), name), `${OUTSIDE}, so this person cannot log in.`),
    ...warning(
      (name) => /\P{ASCII}/u.test(name),
      "has a letter outside ASCII. The web apps get the name in an HTTP header, and may not recognise it.",
    ),
  ];
}
