import type { BuildContext } from "../../blueprint/spec";
import { refuseUnless } from "../../config/unsafe";
import { isPlaceholder } from "../../manifest";
import type { ModelRegistryConfig } from "./settings";

type Database = NonNullable<ModelRegistryConfig["database"]>;

const maybeSame = (one: string, other: string): boolean => one === other || isPlaceholder(one) || isPlaceholder(other);

function mayBeOneAccount(one: Database, other: Database): boolean {
  return (["host", "port", "username"] as const).every((field) => maybeSame(one[field], other[field]));
}

/** The editors of the registry's profile can read its password, and other components keep every team's data. */
export function refuseSharedAccount(own: Database, profile: string, { enabled, common }: BuildContext): void {
  for (const [id, settings] of Object.entries<{ database?: Database } | undefined>(enabled)) {
    const theirs = id === "modelRegistry" ? undefined : settings?.database;
    if (!theirs || !mayBeOneAccount(own, theirs)) continue;
    const isKnown = !isPlaceholder(own.username) && !isPlaceholder(theirs.username);
    refuseUnless(
      common,
      "sharedDatabaseAccount",
      `components.modelRegistry.database.username: ${isKnown ? "is" : "may be"} the account of components.${id}.database, which holds every team's data, and the editors of ${profile} can read its password.`,
      isKnown
        ? "Give the registry an account with rights on the database model_registry alone."
        : "Give both usernames as plain text, and not as Outputs or secrets, so that they can be told apart.",
    );
  }
}
