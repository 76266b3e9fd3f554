import { isDeepStrictEqual } from "node:util";
import { fillAll, unique } from "../../manifest";
import { flatten, type Side } from "./changes";
import { code, listOf } from "./text";

/** The settings that say how a run goes, and that no object shows. */
const OF_THE_RUN = [
  "protectData",
  "allowDelete",
  "adopt",
  "gates",
  "allowUnsafe",
  "crdState",
  "timeoutSeconds",
] as const;

const CONSEQUENCES: Record<string, string> = {
  "protectData false": "Any later run, and a destroy, may delete users' data.",
  "adopt true": "Objects that others made are taken over, and a destroy then deletes them.",
  "gates false": "The library's waits and most of its preflight are off.",
};

function shown(value: unknown): string {
  return value === undefined ? "unset" : code(JSON.stringify(fillAll(value)));
}

function clusterOf({ bindings, provider = {} }: Side): Record<string, unknown> {
  const entries = Object.entries(provider).map(([key, value]) => [`kubernetes:${key}`, value]);
  return { kubeconfig: bindings.get("kubeconfig")?.value, ...Object.fromEntries(entries) };
}

function changedKeys(old: ReadonlyMap<string, unknown>, next: ReadonlyMap<string, unknown>): string[] {
  return unique([...old.keys(), ...next.keys()]).filter((key) => !isDeepStrictEqual(old.get(key), next.get(key)));
}

/** A sentence for each change of a setting that the objects do not show. Only values that cannot be secret are given. */
export function settingChanges(base: Side, head: Side, changesObjects: boolean): string[] {
  const both = <T>(read: (side: Side) => T): [T, T] => [read(base), read(head)];
  const ofTheRun = OF_THE_RUN.flatMap((name) => {
    const [from, to] = both(({ blueprint }) => blueprint.common[name]);
    if (isDeepStrictEqual(from, to)) return [];
    return `${code(name)} goes from ${shown(from)} to ${shown(to)}. ${CONSEQUENCES[`${name} ${to}`] ?? ""}`.trim();
  });
  const [old, next] = both(({ blueprint }) => new Map(blueprint.credentials.map((each) => [each.name, each])));
  const rotations = [...next]
    .filter(([name, { rotation }]) => old.has(name) && old.get(name)?.rotation !== rotation)
    .map(
      ([, { setting }]) =>
        `${code(setting)} has another \`rotation\`. A new value is generated, and the old one stops working.`,
    );
  const ofTheCluster = changedKeys(...both((side) => new Map(Object.entries(clusterOf(side))))).map(
    (name) => `${code(name)} changes, and with it perhaps the cluster.`,
  );
  const named = [...ofTheRun, ...rotations, ...ofTheCluster];
  if (named.length > 0 || changesObjects) return named;
  const others = changedKeys(...both(({ blueprint }) => flatten({ components: blueprint.enabled })));
  return others.length > 0 ? [`These change no object: ${listOf(others)}.`] : [];
}
