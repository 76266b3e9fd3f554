// The places in which a kustomization names other files.
import { posix } from "node:path";
import { KubeflowError } from "../errors";
import { type Loose, parseDocuments } from "../manifest";

export const KUSTOMIZATION_FILES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

const RESOURCES = ["resources", "bases"];
const PATHS = [
  "components",
  "crds",
  "configurations",
  "replacements",
  "patches",
  "patchesStrategicMerge",
  "patchesJson6902",
];
const OTHER_LISTS = ["generators", "transformers", "validators", "configMapGenerator", "secretGenerator", "helmCharts"];

export function parseKustomization(content: Buffer | string, file: string): Loose {
  const documents = parseDocuments(String(content), file).map(({ toData }) => toData());
  const kustomization = documents.find(Boolean) ?? {};
  const wrong = [...RESOURCES, ...PATHS, ...OTHER_LISTS].find((field) => !Array.isArray(kustomization[field] ?? []));
  if (wrong)
    throw new KubeflowError(`${file}: \`${wrong}\` must be a list.`, "Start each of its entries with a hyphen.");
  return kustomization;
}

function pathsOf(entries: Loose[] | undefined): unknown[] {
  return (entries ?? []).map((entry) => entry?.path ?? entry);
}

/** Several fields take either a path or a document written in line. */
function isPath(value: unknown): value is string {
  return typeof value === "string" && !value.includes("\n") && !value.trimStart().startsWith("{");
}

function sourcesOf({ env, envs, files }: Loose): unknown[] {
  return [env, ...(envs ?? []), ...(files ?? []).map((file: string) => file.replace(/^[^=]*=/, ""))];
}

/** The files and folders whose objects it takes in. */
export function resourcesIn(kustomization: Loose): string[] {
  return RESOURCES.flatMap((field) => kustomization[field] ?? []).filter(isPath);
}

export function pluginsIn({ generators, transformers, validators }: Loose): string[] {
  return [...(generators ?? []), ...(transformers ?? []), ...(validators ?? [])];
}

/** Everything else that it reads, but for its charts. */
export function inputsOf(kustomization: Loose): string[] {
  const { configMapGenerator, secretGenerator, helmCharts, openapi } = kustomization;
  return [
    ...PATHS.flatMap((field) => pathsOf(kustomization[field])),
    ...pluginsIn(kustomization),
    ...[...(configMapGenerator ?? []), ...(secretGenerator ?? [])].flatMap(sourcesOf),
    ...(helmCharts ?? []).flatMap((chart: Loose) => [chart.valuesFile, ...(chart.additionalValuesFiles ?? [])]),
    openapi?.path,
  ].filter(isPath);
}

/** A built-in plugin's configuration can name files of its own. */
export function inputsOfPlugins(content: Buffer | string, file: string): string[] {
  return parseDocuments(String(content), file)
    .map(({ toData }) => toData())
    .filter((plugin) => plugin?.apiVersion === "builtin")
    .flatMap((plugin) => [plugin.path, ...(plugin.paths ?? []), ...pathsOf(plugin.replacements), ...sourcesOf(plugin)])
    .filter(isPath);
}

/** Each chart, with the folders in which kustomize looks for it before it asks the chart's repository. */
export function chartsIn({ helmCharts, helmGlobals }: Loose): { name: string; folders: string[] }[] {
  return (helmCharts ?? []).map(({ name, version }: Loose) => ({
    name,
    folders: [name, `${name}-${version}`].map((folder) => posix.join(helmGlobals?.chartHome ?? "charts", folder)),
  }));
}

/**
 * Older releases select a replacement's target by a name such as `$(profile-name)`. As a regular expression that matches
 * nothing, and kustomize then leaves the target as it is without a word.
 */
export function withEscapedTargets(content: Buffer | string, file: string): Buffer | string {
  if (!KUSTOMIZATION_FILES.includes(posix.basename(file)) || !content.includes("$(")) return content;
  const kustomization = parseKustomization(content, file);
  const selectors: Loose[] = (kustomization.replacements ?? [])
    .flatMap((replacement: Loose) => replacement.targets ?? [])
    .flatMap(({ select, reject }: Loose) => [select, ...(reject ?? [])])
    .filter((selector: Loose) => selector?.name?.includes("$("));
  for (const selector of selectors) selector.name = selector.name.replace(/[$()]/g, "\\$&");
  return selectors.length > 0 ? JSON.stringify(kustomization) : content;
}
