import { basename, dirname } from "node:path";
import { KubeflowError } from "../errors";
import { isPlainObject, type Loose, parseDocuments } from "../manifest";
import { type Project, projectAbove, stackFilesIn } from "./project";
import { fromStackConfig, isMeantForLibrary } from "./stack-config";
import { readTextFile } from "./text-file";
import { meantAsText, MOST_MEGABYTES, readMap, refuseOctal } from "./yaml-map";

const STACK_FILE_KEYS = ["config", "encryptionsalt", "encryptedkey", "secretsprovider", "environment"];

/** Reads several files as one, as Helm does: a later file's maps are merged in, its null removes, and all else replaces. */
export function readConfigFiles(files: readonly string[]): Record<string, unknown> {
  return readSettings(files).args;
}

/** Like `readConfigFiles`, and says whether a stack's file is among them. Each is read once, because it may be a pipe. */
export function readSettings(files: readonly string[]): { args: Record<string, unknown>; isOfStack: boolean } {
  const merge = (earlier: Loose, later: Loose): Loose => {
    if (!isPlainObject(earlier) || !isPlainObject(later)) return later;
    const entries = Object.entries({ ...earlier, ...later }).filter(
      ([key]) => later[key] !== null || !(key in earlier),
    );
    return Object.fromEntries(entries.map(([key, value]) => [key, key in later ? merge(earlier[key], value) : value]));
  };
  const all = files.map((file, at) => ({ file, ...read(file, at === 0) }));
  const each = all.map(({ file, content, isStack }) => (isStack ? fromStackFile(content, file) : content));
  return { args: each.reduce(merge, {}), isOfStack: all.some(({ isStack }) => isStack) };
}

/** Reads `Kubeflow`'s arguments from a YAML or JSON file, or from a Pulumi stack file. */
export function readConfigFile(file: string): Record<string, unknown> {
  return readConfigFiles([file]);
}

/** What a file holds. A stack's gains the keys that it inherits from its project. A project's file stands for a stack that has none. */
function read(file: string, inherits: boolean): { content: Record<string, unknown>; isStack: boolean } {
  if (/^Pulumi\.(ya?ml|json)$/.test(basename(file)))
    return { content: { config: projectAbove(dirname(file))?.config }, isStack: true };
  const content = readMap(file);
  const isEmptyStack = Object.keys(content).length === 0 && basename(file).startsWith("Pulumi.");
  if (!isEmptyStack && !STACK_FILE_KEYS.some((key) => key in content)) return { content, isStack: false };
  // A copy of a stack's file may lie outside its project.
  const project = inherits ? (projectAbove(dirname(file)) ?? projectAbove(".")) : undefined;
  return { content: { ...content, config: { ...project?.config, ...(content.config ?? {}) } }, isStack: true };
}

/** The settings of Pulumi's default Kubernetes provider in stack files, by their names. A later file's win. */
export function readProviderConfig(files: readonly string[]): Record<string, unknown> {
  const entries = files.flatMap((file, at) => Object.entries(read(file, at === 0).content.config ?? {}));
  return Object.fromEntries(
    entries.flatMap(([key, value]) => (key.startsWith("kubernetes:") ? [[key.split(":")[1], value]] : [])),
  );
}

/** The files of the stacks that have settings of this library, or else of those that name a cluster. */
export function stackFilesOf(project: Project | undefined): string[] {
  const stacks = stackFilesIn(project?.stackFolder ?? ".");
  const candidates = stacks.length > 0 || !project ? stacks : [project.file];
  const having = (isWanted: (key: string) => boolean): string[] =>
    candidates.filter((file) => Object.keys(read(file, true).content.config ?? {}).some(isWanted));
  const own = having(isMeantForLibrary);
  return own.length > 0 ? own : having((key) => /^kubernetes:(kubeconfig|context|cluster)$/.test(key));
}

/** Refuses what Pulumi drops or changes as it reads a stack's file, since a program sees only the result. */
export function checkStackFile(file: string, namespace: string): void {
  const [content] = parseDocuments(readTextFile(file, "The stack's file", MOST_MEGABYTES), file);
  if (!content) return;
  const isOurs = (key: string | undefined): boolean => key?.startsWith(`${namespace}:`) === true;
  refuseStrays(Object.keys(content.toData() ?? {}).filter(isOurs), file, namespace);
  refuseOctal(content, (path) => isOurs(path[1]));
  // Pulumi keeps a top-level value as text.
  const changed = meantAsText(content.document).find(
    ({ scalar: { value, source }, path }) =>
      isOurs(path[1]) &&
      path.length > 2 &&
      (typeof value === "number" || /^(true|false)$/i.test(source ?? "")) &&
      String(value) !== source,
  );
  if (changed)
    throw new KubeflowError(
      `${content.where(changed.scalar.range?.[0] ?? 0)}: ${changed.path.at(-1)}: Pulumi would read this as a ${typeof changed.scalar.value}, and change it.`,
      "Put it in quotes.",
    );
}

function refuseStrays(strays: readonly string[], file: string, namespace: string): void {
  if (strays.length === 0) return;
  throw new KubeflowError(
    `${file}: ${strays.join(", ")}: Pulumi ignores a key that is beside \`config:\`.`,
    `Indent it under \`config:\`, with the prefix \`${namespace}:\`.`,
  );
}

function fromStackFile(
  { config, environment, ...rest }: Record<string, unknown>,
  file: string,
): Record<string, unknown> {
  refuseStrays(
    Object.keys(rest).filter((key) => !STACK_FILE_KEYS.includes(key)),
    file,
    "kubeflow",
  );
  if (environment) {
    throw new KubeflowError(
      `${file} imports an ESC environment, which only Pulumi can open.`,
      "Put the settings in a file of their own.",
    );
  }
  // Only Pulumi can decrypt a secure value. A promise that never settles stands for it, as an Output would.
  const hide = (value: unknown): Loose => {
    if (isPlainObject(value) && Object.keys(value).join() === "secure")
      return Object.assign(new Promise(() => undefined), { ciphertext: value.secure });
    if (Array.isArray(value)) return value.map(hide);
    return isPlainObject(value)
      ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, hide(item)]))
      : value;
  };
  return fromStackConfig(hide(config ?? {}));
}

/** The arguments that a stack's file and its project give in the clear. Each encrypted one is a map in its place. */
export function clearArgsIn(file: string, namespace: string): Record<string, unknown> {
  const own = Object.entries(read(file, true).content.config ?? {}).filter(([key]) => key.startsWith(`${namespace}:`));
  return fromStackConfig(Object.fromEntries(own), namespace);
}
