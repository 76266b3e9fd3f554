import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { readTextFile } from "../config/text-file";
import { KubeflowError } from "../errors";
import { idOf, type Manifest, parseDocuments, parseManifests, type Sourced, stableName } from "../manifest";
import { KUSTOMIZATION_FILES } from "./closure";
import { kustomize, yamlFilesIn } from "./kustomize";

const MOST_MEGABYTES = 30;

export function fromYaml(text: string, file: string): Sourced[] {
  return parseManifests(text, file).map(({ object, where }) => ({ object, where: () => where }));
}

/** A kustomize folder, a folder of YAML files, or one file. Never cached, because it may hold secrets. */
export function readLocal(path: string, setting: string): Sourced[] {
  if (!existsSync(path))
    throw new KubeflowError(
      `${setting}: ${resolve(path)} does not exist.`,
      "Give a kustomize folder, a folder of YAML files, or a file.",
    );
  const files = statSync(path).isDirectory() ? yamlFilesIn(path) : [path];
  if (!KUSTOMIZATION_FILES.some((name) => existsSync(join(path, name)))) {
    return files.flatMap((file) => fromYaml(readTextFile(file, setting, MOST_MEGABYTES), file));
  }
  const contents = (): Map<string, Buffer> => new Map(files.map((file) => [file, readFileSync(file)]));
  return kustomize(resolve(path), resolve(path), path).map((object) => ({
    object,
    where: () => locate(object, contents(), path),
  }));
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
