// What an update does to profiles beside writing their objects, because their controller and the dashboard do not.
import { type Cluster, core } from "../../cluster/cluster";
import type { Patience } from "../../cluster/poll";
import { groupBy, keyOf, type Manifest, selectorQuery } from "../../manifest";
import { followAdmins } from "./admins";
import { ROLE_BINDING } from "./contributors";
import { holdBindings, restoreBindings } from "./held-bindings";
import { labelNamespace } from "./labels";
import { removeLeavers } from "./leavers";
import { handOver, untilOwnerIsBound } from "./owners";
import { NOBODY, PROFILE_LABELS, profileOf } from "./provides";
import { untilKeyIsRevoked } from "./suspension";

/** A Profile as the cluster has it. Of its namespace, only the metadata has been read. */
export interface LiveProfile {
  readonly profile: Manifest;
  readonly namespace: Manifest;
  /** The RoleBindings in its namespace. */
  readonly bindings: readonly Manifest[];
}

export interface Updating {
  readonly cluster: Cluster;
  readonly patience: Patience;
  /** The objects that this run has written, by their keys. */
  readonly declared: ReadonlyMap<string, Manifest>;
  readonly admins: readonly string[];
  warn(text: string): void;
}

/** `own` are the Profiles that the settings declare. */
export async function updateProfiles(own: readonly Manifest[], updating: Updating): Promise<void> {
  const { cluster, admins } = updating;
  const ownKeys = new Set(own.map(keyOf));
  const all = await readProfiles(cluster);
  const isOwn = ({ profile }: LiveProfile): boolean => ownKeys.has(keyOf(profile));
  for (const live of all) {
    await followAdmins(live, isOwn(live) ? [] : admins, updating);
    if (!isOwn(live)) continue;
    await labelNamespace(cluster, live);
    // The former owner is known only until the profile has been handed over.
    await removeLeavers(live, updating);
    await handOver(live, updating);
    await (live.profile.spec.owner.name === NOBODY ? holdBindings : restoreBindings)(live, updating);
  }
  // These waits come last, so that one which fails keeps no access from being taken away.
  const suspended = all.filter((live) => isOwn(live) && live.profile.spec.owner.name === NOBODY);
  for (const { profile } of suspended) await untilKeyIsRevoked(profile, updating);
  for (const live of all.filter((each) => isOwn(each) && !suspended.includes(each)))
    await untilOwnerIsBound(live, updating);
}

async function readProfiles(cluster: Cluster): Promise<LiveProfile[]> {
  const labelSelector = selectorQuery({ matchLabels: PROFILE_LABELS });
  const [profiles, namespaces, bindings] = await Promise.all([
    cluster.list(profileOf("", "")),
    cluster.listMetadata(core("Namespace"), undefined, { labelSelector }),
    cluster.list(ROLE_BINDING),
  ]);
  const byName = new Map(namespaces.map((each) => [each.metadata.name, each]));
  const byNamespace = groupBy(bindings, ({ metadata }) => metadata.namespace ?? "");
  return profiles.flatMap((profile) => {
    const namespace = byName.get(profile.metadata.name);
    if (!namespace || namespace.metadata.deletionTimestamp) return [];
    return [{ profile, namespace, bindings: byNamespace.get(profile.metadata.name) ?? [] }];
  });
}
