import { idOf, keyOf } from "../../manifest/identity";
import type { Manifest } from "../../manifest/manifest";
import { core, CRD, type Kind } from "../cluster";
import { liveConflict } from "../conflict";
import { ownerOf } from "../inventory";
import { contentsOf, instancesOf, isUsers, PROFILE, USAGES } from "../users-objects";
import { type Check, error, listIds } from "./check";

const WAY_ON =
  "Keep what it belongs to. Or save what matters, run `pulumi up` with only `protectData: false` changed, and then make this change.";

/** Finds what this installation wrote and no longer wants, and refuses to let it go if users would lose something. */
export const dataLoss: Check = async ({ cluster, blueprint, objects, inventory, owner }) => {
  if (!blueprint.common.protectData) return [];
  const kept = new Set(objects.map(keyOf));
  // Without an owner to go by, and with aliases, ours are those who hold the objects that stay.
  const owners = new Set(
    [owner, ...objects.flatMap((object) => inventory.find(object) ?? []).map(ownerOf)].filter(Boolean),
  );
  const isLeaving = (live: Manifest): boolean => owners.has(ownerOf(live)) && !kept.has(keyOf(live));
  const leaving = async (kind: Kind): Promise<Manifest[]> => (await cluster.listMetadata(kind)).filter(isLeaving);
  const findings: Awaited<ReturnType<Check>> = [];
  const refuse = (object: Manifest, loss: string, lost: Manifest[], fix = WAY_ON): unknown =>
    lost.length > 0 &&
    findings.push(error(`This run would delete ${idOf(object)}, ${loss} ${listIds(lost, 20)}.`, fix));

  for (const claim of await leaving(core("PersistentVolumeClaim")))
    findings.push(error(`This run would delete ${idOf(claim)} and its data.`, WAY_ON));
  for (const claim of objects.filter((object) => object.kind === "PersistentVolumeClaim" && inventory.find(object))) {
    // A change of class has its own check.
    const field = await liveConflict(cluster, { ...claim, spec: { ...claim.spec, storageClassName: undefined } });
    if (field)
      findings.push(
        error(`This run would delete ${idOf(claim)} and its data, to change its ${field}.`, "Put the old value back."),
      );
  }
  for (const profile of await leaving(PROFILE)) {
    const contents = await cluster.listMetadata(core("PersistentVolumeClaim"), profile.metadata.name);
    findings.push(
      error(
        `This run would delete ${idOf(profile)} and its namespace${contents.length > 0 ? `, with ${listIds(contents, 20)}` : ""}.`,
        WAY_ON,
      ),
    );
  }
  const definitions = await cluster.listMetadata(CRD);
  for (const definition of definitions.filter(isLeaving)) {
    const held = (await instancesOf(cluster, definition)).filter(
      (each) => isUsers(each) || (ownerOf(each) && !owners.has(ownerOf(each))),
    );
    refuse(definition, "and with it", held, `Delete those objects first. ${WAY_ON.replace("Keep", "Or keep")}`);
  }
  for (const namespace of inventory.namespaces.filter(isLeaving)) {
    const contents = await contentsOf(cluster, namespace.metadata.name, definitions);
    refuse(
      namespace,
      "and with it",
      contents.filter((each) => !isLeaving(each)),
    );
  }
  for (const { used, user, uses } of USAGES) {
    // A kind that cannot be listed, because its controller is down, must not block the run that repairs it.
    const gone = await leaving(used).catch(() => []);
    const users = gone.length > 0 ? await cluster.list(user) : [];
    for (const object of gone)
      refuse(
        object,
        "which is still used by",
        users.filter((each) => uses(each, object.metadata)),
        "Keep it until those are gone or use another, or set `protectData: false`.",
      );
  }
  return findings;
};
