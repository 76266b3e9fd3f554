import type { Common } from "../config/common";
import { KubeflowError } from "../errors";
import { append, cached, checkManifest, idOf, type Loose, type Manifest } from "../manifest";
import type { Owned } from "../plan/model";
import { applyPatches } from "../source/patcher";
import { erasedFields, type Files, patchOfFile } from "./embedded-files";
import { targetsOf } from "./patch-targets";

/** A patch or the transform that was applied to one object. */
interface Edit {
  readonly setting: string;
  /** Absent for the transform, which always comes last. */
  readonly patch?: object;
}

/** Applies `patches` and then `transform`, either of which can remove an object, and remembers what each touched. */
export class UserEdits {
  readonly entries: Owned[];
  private readonly histories = new Map<Manifest, { original: Manifest; edits: Edit[] }>();
  /** Patches that have found their objects and are yet to be applied. */
  private readonly pending = new Map<Manifest, Required<Edit>[]>();

  /** `filesOf` gives a ConfigMap's entries as upstream has them. */
  constructor(
    given: readonly Owned[],
    { patches, transform }: Common,
    filesOf: (object: Manifest) => Files | undefined,
  ) {
    const remaining = new Set(given.filter(({ external }) => !external));
    patches.forEach(({ target, patch }, at) => {
      const setting = `patches[${at}]`;
      if (target.key || (target.labels && this.isPending(mayChangeLabels))) this.flush();
      for (const entry of targetsOf(target, [...remaining], setting)) {
        const own = target.key ? patchOfFile(entry.object, target.key, patch, setting) : patch;
        refuseIgnoredFields(own, entry, setting);
        if ("$patch" in own && own.$patch === "delete") remaining.delete(entry);
        else this.queue(entry.object, { setting, patch: own });
      }
      if (mayChangeIdentity(patch)) this.flush();
    });
    this.flush();
    for (const { object } of remaining) this.refuseErasure(object, filesOf(object));
    for (const entry of remaining) if (transform && !this.transform(entry.object, transform)) remaining.delete(entry);
    this.entries = given
      .filter((entry) => entry.external || remaining.has(entry))
      .map((entry) => this.followNamespace(entry));
  }

  /** The settings that touched an object, in order. */
  settingsOf(object: Manifest): string[] {
    return this.histories.get(object)?.edits.map(({ setting }) => setting) ?? [];
  }

  /** The setting after which an object first had a fault that it has now. Undefined if it had it before any edit. */
  blame(object: Manifest, hasFault: (version: Manifest) => boolean): string | undefined {
    const { original = object, edits = [] } = this.histories.get(object) ?? {};
    if (hasFault(original)) return undefined;
    const patchesIn = (count: number): object[] => edits.slice(0, count).flatMap(({ patch }) => (patch ? [patch] : []));
    const first = firstCount(edits.length, (count) =>
      hasFault(applyPatches([{ object: original, patches: patchesIn(count) }], "patches")[0]),
    );
    return edits[first - 1].setting;
  }

  /** The first setting that gives `spec.replicas` a value, even the one that it already has. */
  setterOfReplicas(object: Manifest): string | undefined {
    const sets = ({ patch }: Loose): boolean =>
      Array.isArray(patch) ? patch.some(({ path }) => path === "/spec/replicas") : patch?.spec?.replicas !== undefined;
    const { original, edits = [] } = this.histories.get(object) ?? {};
    const isChanged = original && original.spec?.replicas !== object.spec.replicas;
    return (edits.find(sets) ?? (isChanged ? edits.at(-1) : undefined))?.setting;
  }

  private refuseErasure(object: Manifest, shipped: Files | undefined): void {
    const built = this.histories.get(object)?.original.data;
    const erasedIn = ({ data }: Manifest): [string, string[]][] =>
      shipped && built ? erasedFields(shipped, built, data) : [];
    const [[key, fields] = []] = erasedIn(object);
    if (!fields) return;
    const setting = this.blame(object, (version) => erasedIn(version).length > 0);
    throw new KubeflowError(
      `${setting}: erases what the library wrote in the file ${key} of ${idOf(object)}: ${fields.slice(0, 5).join(", ")}${fields.length > 5 ? ` and ${fields.length - 5} more` : ""}.`,
      `Give the target \`key: ${key}\`, and write only what is to change. A merge replaces a list, so add to one with a JSON patch.`,
    );
  }

  private record(object: Manifest, edit: Edit, original: () => Manifest): void {
    cached(this.histories, object, () => ({ original: original(), edits: [] })).edits.push(edit);
  }

  private queue(object: Manifest, edit: Required<Edit>): void {
    this.record(object, edit, () => ({ ...object }));
    append(this.pending, object, edit);
  }

  private isPending(test: (patch: object) => boolean): boolean {
    return [...this.pending.values()].flat().some(({ patch }) => test(patch));
  }

  private flush(): void {
    const queued = [...this.pending];
    this.pending.clear();
    if (queued.length === 0) return;
    const apply = (pairs: [Manifest, Required<Edit>[]][], label: string): Manifest[] =>
      applyPatches(
        pairs.map(([object, edits]) => ({ object, patches: edits.map(({ patch }) => patch) })),
        label,
      );
    const fails = (pairs: typeof queued): boolean => {
      try {
        return !apply(pairs, "patches");
      } catch {
        return true;
      }
    };
    try {
      apply(queued, "patches").forEach((result, at) => replaceContent(queued[at][0], result));
    } catch (error) {
      // Kustomize does not say which patch failed, so the failure is narrowed down and then raised under its name.
      const [object, edits] = queued[firstCount(queued.length, (count) => fails(queued.slice(0, count))) - 1];
      const tried = edits.slice(
        0,
        firstCount(edits.length, (count) => fails([[object, edits.slice(0, count)]])),
      );
      apply([[object, tried]], `${tried.at(-1)?.setting} on ${idOf(object)}`);
      throw error;
    }
  }

  /** Returns false if the object is to be left out. */
  private transform(object: Manifest, change: NonNullable<Common["transform"]>): boolean {
    const [where, before] = [`transform, given ${idOf(object)}`, JSON.stringify(object)];
    const result = change(object);
    if (result === null) return false;
    replaceContent(object, checkManifest(result ?? object, where));
    if (JSON.stringify(object) !== before) this.record(object, { setting: "transform" }, () => JSON.parse(before));
    return true;
  }

  /** An object that the user moved is named after where they put it. */
  private followNamespace(entry: Owned): Owned {
    const { original = entry.object } = this.histories.get(entry.object) ?? {};
    const isMoved = original.metadata.namespace !== entry.object.metadata.namespace;
    return isMoved ? { ...entry, formerNamespace: undefined, hasAssumedNamespace: false } : entry;
  }
}

/** The least count from 1 to `most` that passes a test, by bisection. `most` is known to pass it. */
function firstCount(most: number, passes: (count: number) => boolean): number {
  let [low, high] = [1, most];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

function pathsOf(patch: object): string[] {
  return Array.isArray(patch) ? patch.flatMap(({ path, from }) => [path, from ?? []].flat()) : [];
}

function mayChangeIdentity(patch: object): boolean {
  return "$patch" in patch
    ? patch.$patch !== "delete"
    : pathsOf(patch).some((path) => /^(|\/kind|\/apiVersion|\/metadata(\/name(space)?)?)$/.test(path));
}

function mayChangeLabels(patch: Loose): boolean {
  return Array.isArray(patch) ? pathsOf(patch).some((path) => /^\/metadata\/labels/.test(path)) : "metadata" in patch;
}

/** Kustomize keeps an object's identity through a merge, and the API server keeps its status. */
function refuseIgnoredFields(patch: Loose, { object, formerNamespace }: Owned, setting: string): void {
  const refuse = (field: string, advice: string): never => {
    throw new KubeflowError(`${setting}.patch${field}: has no effect on ${idOf(object)}.`, advice);
  };
  if (Object.keys(patch.status ?? {}).length > 0 || pathsOf(patch).some((path) => /^\/status(\/|$)/.test(path)))
    refuse(Array.isArray(patch) ? "" : ".status", "Only its controller writes an object's status. Remove that part.");
  const { apiVersion: _version, kind: _kind, metadata, ...content } = patch;
  const { name, namespace, ...rest } = metadata ?? {};
  if (namespace && ![object.metadata.namespace, formerNamespace].includes(namespace) && object.metadata.namespace)
    refuse(
      ".metadata.namespace",
      "A merge cannot move an object. Remove it, or replace /metadata/namespace in a JSON patch.",
    );
  // Kustomize makes people put some name in every patch, so a name is refused only if the patch has nothing else.
  if (name && name !== object.metadata.name && Object.keys({ ...content, ...rest }).length === 0)
    refuse(".metadata.name", "A merge cannot rename an object. Replace /metadata/name in a JSON patch.");
}

/** Objects are changed in place, because credentials hold on to their Secrets. */
function replaceContent(object: Manifest, next: Manifest): void {
  if (next === object) return;
  const content = { ...next };
  for (const key of Object.keys(object)) delete object[key];
  Object.assign(object, content);
}
