import { ownObjects } from "../../blueprint/blueprint";
import { groupBy, isCrd, isWebhookConfiguration, type Loose, type Manifest, unique } from "../../manifest";
import { conditionOf } from "../cluster";
import { type Check, error, listIds, type Rule } from "./check";

/** What is declared to exist must exist, and a CRD must serve the versions that are written. Its webhooks are proved by gates, since their names vary by installer. */
export const existing: Check = async ({ cluster, blueprint }) => {
  const expected = blueprint.plan.index.externals().filter(({ object }) => !isWebhookConfiguration(object));
  const instances = groupBy(
    ownObjects(blueprint),
    (each) => blueprint.plan.index.kinds.crdOf(each)?.metadata.name ?? "",
  );
  const isThere = async (object: Manifest): Promise<boolean> => {
    const live = await cluster.get(object);
    if (!isCrd(object)) return live !== undefined;
    const serves = ({ apiVersion }: Manifest): boolean =>
      live?.spec.versions.some(({ name, served }: Loose) => served && apiVersion.endsWith(`/${name}`));
    return (
      conditionOf(live, "Established")?.status === "True" && (instances.get(object.metadata.name) ?? []).every(serves)
    );
  };
  const verdicts = await Promise.all(expected.map(({ object }) => isThere(object)));
  const absent = expected.filter((_, at) => !verdicts[at]);
  return [...groupBy(absent, ({ component }) => component)].map(([component, missing]) =>
    error(
      `${component} ${missing[0].advice ? "is on" : "is said to exist"}, but the cluster lacks ${listIds(missing.map(({ object }) => object))}.`,
      missing[0].advice ?? "Install or upgrade it first, or remove `existing` to have it installed.",
      true,
    ),
  );
};

export const namespaces: Rule = ({ blueprint: { plan }, objects, inventory }) => {
  const isProvided = (name: string): boolean =>
    [...plan.index.get("", "Namespace", undefined, name), ...plan.index.makerOf(name)].length > 0;
  const missing = unique(objects.flatMap(({ metadata }) => metadata.namespace ?? [])).filter(
    (name) => !isProvided(name) && !inventory.hasNamespace(name),
  );
  const leaving = inventory.namespaces.filter(
    ({ metadata }) => metadata.deletionTimestamp && isProvided(metadata.name),
  );
  const contentsOf = (name: string): Manifest[] => objects.filter(({ metadata }) => metadata.namespace === name);
  const create = "Create it, or declare it under `overlays`.";
  const wait = "Wait until it is gone. `kubectl describe namespace` shows what it waits for.";
  return [
    ...missing.map((name) =>
      error(`The namespace ${name} does not exist, and ${listIds(contentsOf(name), 3)} would go there.`, create, true),
    ),
    ...leaving.map(({ metadata }) => error(`The namespace ${metadata.name} is being deleted.`, wait)),
  ];
};
