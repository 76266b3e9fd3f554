import { isDeepStrictEqual } from "node:util";
import { allows, howToAllow } from "../../config/unsafe";
import { fillAll, formatPath, idOf, isPlainObject, type Loose, type Manifest } from "../../manifest";
import { type Path, placeholder, placeholdersIn } from "../../manifest";
import { type Check, error, type Found, listIds, type Subject, warning } from "./check";

const APPLY = "Have the mesh's owner apply what `pulumi-kubeflow render --out DIR` writes to mesh-owner.";
const KEEP_HOST = "After a change of `hostname`, they keep the old one among the `hosts` until `pulumi up` has ended.";

/** Only the owner of an existing mesh may add to it, and nothing that relies on those additions is sent before they are as asked. */
export const meshPolicies: Check = async ({ cluster, resolve, blueprint: { meshRequests, common } }) => {
  const findings = meshRequests.map(async ({ objects, consequence, unsafeChoice }) => {
    const required = unsafeChoice && allows(common, unsafeChoice) ? [] : objects;
    const live = await Promise.all(required.map((object) => cluster.get(object)));
    const refusal = (cause: string, ...advice: string[]): Found =>
      error(
        `${consequence}, because ${cause}.`,
        [APPLY, ...advice, ...(unsafeChoice ? [howToAllow(unsafeChoice)] : [])].join(" "),
        true,
      );
    const missing = required.filter((_, at) => !live[at]);
    if (missing.length > 0) return [refusal(`the cluster lacks ${listIds(missing)}`)];
    const compared = required.map(async (object, at) => {
      const wanted = await specOf(object, resolve);
      if (!wanted)
        return [
          warning(
            `${idOf(object)} was not compared with the cluster's, because a setting in it is not known yet.`,
            "`pulumi up` compares them.",
          ),
        ];
      const path = differenceOf(wanted, live[at]?.spec, ["spec"]);
      if (!path) return [];
      return [
        refusal(
          `the cluster's ${idOf(object)} differs at ${formatPath(path)}`,
          ...(path.includes("hosts") ? [KEEP_HOST] : []),
        ),
      ];
    });
    return (await Promise.all(compared)).flat();
  });
  return (await Promise.all(findings)).flat();
};

/** Undefined while one of its values is unknown. */
async function specOf({ spec }: Manifest, resolve: Subject["resolve"]): Promise<Loose> {
  const names = placeholdersIn(JSON.stringify(spec)).map(({ name }) => name);
  const values = await Promise.all(names.map((name) => resolve(placeholder(name))));
  return values.includes(undefined) ? undefined : fillAll(spec, new Map(names.map((name, at) => [name, values[at]])));
}

/** Any field more can weaken a policy, as `notPaths` does. But one that guards further hosts guards ours no less. */
function differenceOf(wanted: Loose, live: Loose, path: Path): Path | undefined {
  const areLists = Array.isArray(wanted) && Array.isArray(live);
  if (areLists && path.at(-1) === "hosts") return wanted.every((host) => live.includes(host)) ? undefined : path;
  if (!areLists && !(isPlainObject(wanted) && isPlainObject(live)))
    return isDeepStrictEqual(wanted, live) ? undefined : path;
  return Object.keys({ ...wanted, ...live })
    .map((key) =>
      differenceOf(Reflect.get(wanted, key), Reflect.get(live, key), [...path, areLists ? Number(key) : key]),
    )
    .find(Boolean);
}
