// The settings of profiles that the dashboard's script follows.
import { type Manifest, mapLeaves, needsFilling } from "../../manifest";
import { pipelinesTokenDefault } from "./objects";
import { limitRangeFor } from "./pods";
import type { ProfilesConfig } from "./settings";
import { podDefaultOf } from "./team";

/** The data of their ConfigMap. A profile that a user makes gets `policies` before its defaults. */
export function publishedSettings(
  { admins = [], defaults = {}, profiles = [], selfService }: ProfilesConfig,
  policies: readonly Manifest[] = [],
): Record<string, string> {
  const { quota, limitRange, podDefaults = [], pipelinesToken } = defaults;
  const objects = [
    ...policies,
    ...limitRangeFor("", quota, limitRange),
    ...podDefaults.map((each) => podDefaultOf(each, "")),
    ...(pipelinesToken ? [pipelinesTokenDefault("")] : []),
  ];
  // A suspended profile has no owner in the cluster, so its owner would otherwise count as a new user.
  const barred = profiles.filter(({ suspend }) => suspend).map(({ owner }) => owner);
  const data: Record<string, string> = {};
  // An Output's value may hold a quote or a line break, and so cannot be bound inside JSON. The prefix keeps it a text.
  const settings = mapLeaves({ admins, ...(selfService && { selfService: { barred, quota, objects } }) }, (leaf) => {
    if (typeof leaf !== "string" || !needsFilling(leaf)) return leaf;
    const $key = `value-${Object.keys(data).length}`;
    data[$key] = `=${leaf}`;
    return { $key };
  });
  return { ...data, "settings.json": JSON.stringify(settings) };
}
