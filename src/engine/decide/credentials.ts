import type { Blueprint } from "../../blueprint/blueprint";
import { type Inventory, ownerOf } from "../../cluster/inventory";
import { isPublished } from "../../config/published";
import { allows } from "../../config/unsafe";
import type { Stored } from "../../credentials/generate";

/** A database keeps the password that it was initialised with, so a credential that the cluster already holds is kept. */
export function keptCredentials({ credentials, common }: Blueprint, inventory?: Inventory): Map<string, Stored> {
  const entries = credentials.flatMap(({ name, type, secret, key, server, rotation }): [string, Stored][] => {
    const isInUse = server?.some((object) => inventory?.find(object)) ?? true;
    const live = isInUse && !rotation ? inventory?.find(secret) : undefined;
    if (live?.data?.[key] === undefined) return [];
    const held = Buffer.from(live.data[key], "base64").toString();
    // A published credential is replaced. If a server would keep it, the preflight has already refused the run.
    if (isPublished(held) && !server && !allows(common, "publishedCredentials")) return [];
    if (type === "token") return [[name, { value: held }]];
    // If this library wrote the hash and the state is gone, the password is lost too, so a new one is generated.
    return ownerOf(live) ? [] : [[name, { hash: held }]];
  });
  return new Map(entries);
}
