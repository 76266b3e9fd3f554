import { allows, howToAllow } from "../../config/unsafe";
import { groupBy, isCrd, isWebhookConfiguration, type Manifest, unique } from "../../manifest";
import { conditionOf } from "../cluster";
import { type Check, error, listIds, type Rule } from "./check";

/** What is declared to exist must exist. Its webhooks are proved by gates, since their names vary by installer. */
export const existing: Check = async ({ cluster, blueprint }) => {
  const expected = blueprint.plan.index.externals().filter(({ object }) => !isWebhookConfiguration(object));
  const isThere = async (object: Manifest): Promise<boolean> => {
    const live = await cluster.get(object);
    return isCrd(object) ? conditionOf(live, "Established")?.status === "True" : live !== undefined;
  };
  const verdicts = await Promise.all(expected.map(({ object }) => isThere(object)));
  const absent = expected.filter((_, at) => !verdicts[at]);
  return [...groupBy(absent, ({ component }) => component)].map(([component, missing]) =>
    error(
      `${component} ${missing[0].advice ? "is on" : "is said to exist"}, but the cluster lacks ${listIds(missing.map(({ object }) => object))}.`,
      missing[0].advice ?? "Install it first, or remove `existing` to have it installed.",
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

/** Only the owner of an existing mesh may add to it, and nothing that relies on those additions is sent before they exist. */
export const meshPolicies: Check = async ({ cluster, blueprint: { meshRequests, common } }) => {
  const findings = meshRequests.map(async ({ objects, consequence, unsafeChoice }) => {
    const required = unsafeChoice && allows(common, unsafeChoice) ? [] : objects;
    const live = await Promise.all(required.map((object) => cluster.get(object)));
    const missing = required.filter((_, at) => !live[at]);
    if (missing.length === 0) return [];
    const fix = "Have the mesh's owner apply what `pulumi-kubeflow render --out DIR` writes to mesh-owner.";
    const problem = `${consequence}, because the cluster lacks ${listIds(missing)}.`;
    return [error(problem, unsafeChoice ? `${fix} ${howToAllow(unsafeChoice)}` : fix, true)];
  });
  return (await Promise.all(findings)).flat();
};
