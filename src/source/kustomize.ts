import { spawnSync, type SpawnSyncReturns } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { basename, join, relative, sep } from "node:path";
import { gte } from "semver";
import { KubeflowError, messageOf } from "../errors";
import { type Manifest, parseDocuments, parseManifests } from "../manifest";
import { withTemporaryFolder, writeWithFolders } from "./disk";
import { withEscapedTargets } from "./kustomization";
import { withoutCredentials } from "./remote";

const OLDEST = "5.4.0";

const CANDIDATES = [
  { program: "kustomize", version: ["version"], build: "build", pattern: /v(\d+\.\d+\.\d+)/ },
  {
    program: "kubectl",
    version: ["version", "--client"],
    build: "kustomize",
    pattern: /Kustomize Version: v(\d+\.\d+\.\d+)/,
  },
];

interface Kustomize {
  program: string;
  build: string;
  /** From 5.8 on, the name by which a replacement selects its targets is a regular expression. */
  selectsByPattern: boolean;
}

function findKustomize(): Kustomize {
  const tooOld: string[] = [];
  for (const candidate of CANDIDATES) {
    const { stdout, error } = spawnSync(candidate.program, candidate.version, { encoding: "utf8" });
    if (error) continue;
    // Builds by Linux distributions and by `go install` may print no version, and are given the benefit of the doubt.
    const version = candidate.pattern.exec(stdout)?.[1];
    if (!version || gte(version, OLDEST)) return { ...candidate, selectsByPattern: !version || gte(version, "5.8.0") };
    tooOld.push(`${version} (${candidate.program})`);
  }
  throw new KubeflowError(
    `Rendering needs kustomize ${OLDEST} or later, and PATH has ${tooOld.join(" and ") || "neither kustomize nor kubectl"}.`,
    "Install kustomize, or kubectl 1.31 or later, which contains it: https://kubernetes.io/docs/tasks/tools/",
  );
}

/** Builds `folder`. Messages give paths relative to `root`. Warnings are dropped: only upstream could act on them. */
export function kustomize(
  folder: string,
  root: string,
  label: string,
  { program, build } = findKustomize(),
): Manifest[] {
  const run = (...flags: string[]): SpawnSyncReturns<string> =>
    spawnSync(program, [build, folder, ...flags], { encoding: "utf8", maxBuffer: 1 << 29 });
  const plain = run();
  const hasChart = plain.status !== 0 && /must specify --enable-helm/.test(plain.stderr);
  if (hasChart && spawnSync("helm", ["version"]).error)
    throw new KubeflowError(
      `${label} has a Helm chart, and PATH has no helm to inflate it.`,
      "Install helm: https://helm.sh/docs/intro/install/",
    );
  const { status, stdout, stderr, error } = hasChart ? run("--enable-helm") : plain;
  if (status === 0) return parseManifests(stdout, label).map(({ object }) => object);
  const cause =
    error?.message ??
    stderr
      .replace(/^(# Warning|\d{4}\/\d\d\/\d\d ).*\n/gm, "")
      .replaceAll(`${root}/`, "")
      // What follows would quote the values of a `secretGenerator`.
      .replace(
        /(literal sources|env source files)(?![^]*no such file)[^]*/,
        "$1 cannot be read. Write each entry as KEY=VALUE.",
      )
      .trim();
  throw new KubeflowError(`kustomize cannot build ${label}.`, ...syntaxErrors(root, cause), withoutCredentials(cause));
}

/** Hidden files and folders are left out, because editors keep old copies in them. */
export function yamlFilesIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory() && /\.(ya?ml|json)$/i.test(entry.name))
    .map((entry) => join(entry.parentPath, entry.name))
    .filter(
      (file) =>
        !relative(folder, file)
          .split(sep)
          .some((part) => part.startsWith(".")),
    )
    .sort();
}

/** For a duplicate key or bad indentation kustomize often names neither the file nor its true line. */
function syntaxErrors(root: string, cause: string): string[] {
  // A chart's templates are not YAML until Helm has filled them in.
  const files = yamlFilesIn(root).filter((file) => !relative(root, file).split(sep).includes("templates"));
  const named = files.filter((file) => cause.includes(basename(file)));
  return [...named, ...files.filter((file) => !named.includes(file))]
    .flatMap((file) => {
      try {
        parseDocuments(readFileSync(file, "utf8"), relative(root, file));
        return [];
      } catch (error) {
        return [messageOf(error)];
      }
    })
    .slice(0, 5);
}

/** Builds the kustomization at `path` among files that exist only in memory. */
export function kustomizeFiles(files: ReadonlyMap<string, Buffer | string>, path: string, label: string): Manifest[] {
  const found = findKustomize();
  return withTemporaryFolder((root) => {
    for (const [file, content] of files)
      writeWithFolders(join(root, file), found.selectsByPattern ? withEscapedTargets(content, file) : content);
    return kustomize(join(root, path), root, label, found);
  });
}
