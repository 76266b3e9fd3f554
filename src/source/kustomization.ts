// The places in which a kustomization names other files.
import { posix } from "node:path";
import { type Loose, parseDocuments } from "../manifest";

export const KUSTOMIZATION_FILES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

export function parseKustomization(content: Buffer | string, file: string): Loose {
  const documents = parseDocuments(String(content), file).map(({ toData }) => toData());
  return documents.find(Boolean) ?? {};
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
export function resourcesIn({ resources, bases }: Loose): string[] {
  return [...(resources ?? []), ...(bases ?? [])].filter(isPath);
}

export function pluginsIn({ generators, transformers, validators }: Loose): string[] {
  return [...(generators ?? []), ...(transformers ?? []), ...(validators ?? [])];
}

/** Everything else that it reads, but for its charts. */
export function inputsOf(kustomization: Loose): string[] {
  const lists = ["components", "crds", "configurations", "replacements"];
  const patches = ["patches", "patchesStrategicMerge", "patchesJson6902"];
  const { configMapGenerator, secretGenerator, helmCharts, openapi } = kustomization;
  return [
    ...[...lists, ...patches].flatMap((field) => pathsOf(kustomization[field])),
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
