import { ownObjects } from "../../blueprint/blueprint";
import { ApiError, type Cluster, core, named } from "../../cluster/cluster";
import { KubeflowError } from "../../errors";
import {
  isCrd,
  keyOf,
  type Loose,
  type Manifest,
  placeholdersIn,
  podSpecOf,
  referencesOf,
  unique,
} from "../../manifest";
import type { Side } from "../diff/changes";
import { PUBLIC_KEY } from "../secrets";

/** Every secret value that the platform's objects and logs could repeat. It fails if it cannot read one. */
export async function knownSecrets(
  cluster: Cluster,
  { blueprint, bindings }: Side,
  pods: readonly Manifest[],
): Promise<string[]> {
  const own = ownObjects(blueprint);
  const names = unique(own.filter(({ kind }) => kind === "Secret").map(({ metadata }) => metadata.name));
  const others = [
    ...[...own, ...pods].flatMap((object) =>
      referencesOf(podSpecOf(object))
        .filter(({ kind }) => kind === "Secret")
        .map(({ name }) => named(core("Secret"), name, object.metadata.namespace)),
    ),
    ...[...blueprint.results.values()]
      .flatMap(({ namedSecrets = [] }) => namedSecrets)
      .map(({ name, namespace }) => named(core("Secret"), name, namespace)),
  ];
  const secrets = await Promise.all([
    // A controller may give each profile a Secret of the same name as the platform's.
    ...names.map((name) => cluster.list(core("Secret"), undefined, { fieldSelector: `metadata.name=${name}` })),
    ...[...new Map(others.map((each) => [keyOf(each), each])).values()].map(
      async (each) => (await cluster.get(each)) ?? [],
    ),
  ]).catch((cause: unknown) => {
    if (!(cause instanceof ApiError)) throw cause;
    throw new KubeflowError(
      `--bundle: the platform's Secrets cannot be read, so their values cannot be taken out of the logs: ${cause.message}`,
      "Use a kubeconfig that may read them. Nothing was written.",
    );
  });
  const stored = secrets
    .flat()
    .flatMap(({ data = {} }) => Object.entries<string>(data))
    .flatMap(([key, value]) => (PUBLIC_KEY.test(key) ? [] : Buffer.from(value, "base64").toString()));
  const given = [...bindings.values()].map(({ value }) => value);
  const ofUser = [process.env.KUBEFLOW_PASSWORD, process.env.KUBEFLOW_TOKEN];
  return [...stored, ...given, ...ofUser].filter((value) => typeof value === "string");
}

/**
 * A live object without what stands where the plan has a placeholder. Only Pulumi can read an encrypted setting, so its value is
 * learnt from the object, and added to `found` to be hidden elsewhere too.
 */
export function withoutBoundValues(live: Manifest, planned: Manifest, found: string[]): Manifest {
  const hide = (actual: Loose, wanted: Loose): Loose => {
    if (typeof wanted === "string" && placeholdersIn(wanted).length > 0) {
      found.push(...valuesIn(String(actual), wanted));
      return wanted;
    }
    if (typeof actual !== "object" || typeof wanted !== "object" || !actual || !wanted) return actual;
    if (Array.isArray(actual) && Array.isArray(wanted))
      return actual.map((item, at) =>
        hide(item, (item?.name && wanted.find((each) => each?.name === item.name)) || wanted[at]),
      );
    return Object.fromEntries(Object.entries(actual).map(([key, item]) => [key, hide(item, wanted[key])]));
  };
  return isCrd(live) ? live : hide(live, planned);
}

/** The parts of a text that stand for a template's placeholders. If the two do not match, that is the whole text. */
function valuesIn(text: string, template: string): string[] {
  const [first, ...literals] = template.split(/\(\(kubeflow:[^)]*\)\)/);
  if (!text.startsWith(first)) return [text];
  let rest = text.slice(first.length);
  return literals.map((literal, at) => {
    const end = at === literals.length - 1 ? rest.lastIndexOf(literal) : rest.indexOf(literal);
    const value = end < 0 ? rest : rest.slice(0, end);
    rest = rest.slice(value.length + literal.length);
    return value;
  });
}
