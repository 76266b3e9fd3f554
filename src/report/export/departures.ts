import { type Blueprint, ownObjects } from "../../blueprint/blueprint";
import { listIds } from "../../cluster/preflight/check";
import { KubeflowError } from "../../errors";
import { idOf, isPartial, keyOf, type Manifest, unique } from "../../manifest";
import { FLUX_KEEP } from "./flux";
import { EXPORT, PRUNE_SCRIPT } from "./pruning";

/**
 * Says what the waves cannot take out of the cluster. `former` are the objects of the export that this one replaces. It throws
 * if a Profile has left without consent, as `pulumi up` does, because its owner would keep it and nobody would know.
 */
export function judgeDepartures(blueprint: Blueprint, former: readonly Manifest[]): string[] {
  const { catalog, common } = blueprint;
  const objects = ownObjects(blueprint);
  const [keys, ids] = [new Set(objects.map(keyOf)), new Set(objects.map(idOf))];
  const left = former.filter((object) => !keys.has(keyOf(object)) && !isPartial(object));
  const consent = (common.allowDelete ?? []).filter((id) => !ids.has(id));
  const teams = left.filter((object) => catalog.makesNamespace(object) && !consent.includes(idOf(object)));
  if (common.protectData && teams.length > 0)
    throw new KubeflowError(
      `--out: the config no longer has ${listIds(teams)}. The waves delete no data, so each would stay, and its owner would keep access.`,
      "Put it back. Or list it under `allowDelete`, apply the waves, and then delete it with kubectl.",
    );
  const kept = left.filter(({ metadata }) => metadata.annotations?.[FLUX_KEEP] === "disabled");
  const staying = unique([...consent, ...kept.map(idOf)]);
  const isUnnamed = former.some(({ metadata }) => !metadata.annotations?.[EXPORT]);
  return [
    ...(staying.length > 0
      ? [
          `The waves delete nothing that may hold data. Delete these yourself, once they are applied: ${staying.join(", ")}.`,
        ]
      : []),
    ...(isUnnamed
      ? [
          `Flux cannot prune what had left the earlier export. Apply flux/kustomizations.yaml again, and then run ${PRUNE_SCRIPT} once.`,
        ]
      : []),
  ];
}
