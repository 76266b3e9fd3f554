import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { readTextFile } from "../config/text-file";
import { KubeflowError } from "../errors";
import {
  idOf,
  type Manifest,
  parseDocuments,
  parseManifests,
  refuseHugeAliases,
  type Sourced,
  stableName,
} from "../manifest";
import { KUSTOMIZATION_FILES } from "./kustomization";
import { kustomize, kustomizeFiles, yamlFilesIn } from "./kustomize";
import type { Repository } from "./lock";
import { type StagedOverlay, stageUserBases } from "./user-bases";

const MOST_MEGABYTES = 30;

export function fromYaml(text: string, file: string): Sourced[] {
  return parseManifests(text, file).map(({ object, where }) => ({ object, where: () => where }));
}

export interface LocalOverlay {
  readonly objects: Sourced[];
  /** Present if it is a kustomization whose files could be listed. */
  readonly staged?: StagedOverlay;
}

export function isKustomization(path: string): boolean {
  return KUSTOMIZATION_FILES.some((name) => existsSync(join(path, name)));
}

export function mustExist(path: string, setting: string): void {
  if (existsSync(path)) return;
  throw new KubeflowError(
    `${setting}: ${resolve(path)} does not exist.`,
    "Give a kustomize folder, a folder of YAML files, or a file.",
  );
}

/** A kustomize folder, a folder of YAML files, or one file. Never cached, because it may hold secrets. */
export function readLocal(path: string, setting: string, pinned: readonly Repository[] = []): LocalOverlay {
  mustExist(path, setting);
  const files = statSync(path).isDirectory() ? yamlFilesIn(path) : [path];
  if (!isKustomization(path))
    return { objects: files.flatMap((file) => fromYaml(readTextFile(file, setting, MOST_MEGABYTES), file)) };
  let staged: StagedOverlay | undefined;
  try {
    staged = stageUserBases(path, pinned);
  } catch (error) {
    // If the lock pins no base, the folder can be left to kustomize, which gives its own error if it cannot build it.
    if (pinned.length > 0) throw error;
  }
  const contents = (): Map<string, Buffer> => new Map(files.map((file) => [file, readFileSync(file)]));
  // Kustomize writes every alias out, however much memory that takes.
  for (const [file, content] of staged?.closure.files ?? contents()) refuseHugeAliases(String(content), file);
  const built = staged?.repositories.length
    ? kustomizeFiles(staged.closure.files, staged.path, path)
    : kustomize(resolve(path), resolve(path), path);
  return { objects: built.map((object) => ({ object, where: () => locate(object, contents(), path) })), staged };
}

/** Finds the document that an object was built from. Kustomize may have given its name a prefix or a suffix. */
export function locate(object: Manifest, files: ReadonlyMap<string, Buffer | string>, overlay: string): string {
  const candidates = [...files]
    .filter(([file, content]) => /\.(ya?ml|json)$/.test(file) && content.includes(object.kind))
    .flatMap(([file, content]) => {
      try {
        return parseDocuments(String(content), file).map(({ document, where }) => ({
          kind: document.get("kind"),
          name: String(document.getIn(["metadata", "name"])),
          where: where(),
        }));
      } catch {
        // Kustomize built the overlay, so a file that does not parse is not one of its resources.
        return [];
      }
    })
    .filter(({ kind, name }) => kind === object.kind && stableName(object).includes(name));
  const [best] = candidates.sort((left, right) => right.name.length - left.name.length);
  return best ? `${best.where} (through ${overlay})` : `${overlay}, which generates ${idOf(object)}`;
}
