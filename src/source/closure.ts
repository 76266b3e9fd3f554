import { posix } from "node:path";
import { KubeflowError } from "../errors";
import { type Loose, parseDocuments, toYaml } from "../manifest";
import { isUrl, parseRemote, type Remote } from "./remote";

export const KUSTOMIZATION_FILES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/** One repository at one commit. */
export interface Tree {
  /** `owner/name/commit`. */
  readonly folder: string;
  readonly label: string;
  has(path: string): boolean;
  read(path: string): Buffer;
}

export type OpenTree = (repository: string, ref: string) => Tree;

/** Everything that kustomize reads for one overlay, with each URL replaced by a path, so that it needs no network. */
export class Closure {
  /** Content by path, below a folder that holds all of the trees. */
  readonly files = new Map<string, Buffer | string>();

  constructor(private readonly open: OpenTree) {}

  /** Adds a base and returns its path. */
  addRemote({ repository, ref, path, image }: Remote): string {
    const tree = this.open(repository, ref);
    const base = this.add(tree, path, `${repository}@${ref}`);
    if (!image) return base;
    const wrapper = `releases/${tree.folder}`;
    const [newName, newTag] = image.split(":");
    const project = repository.split("/")[1];
    const staging = ["us-central1-docker.pkg.dev/k8s-staging-images/", "gcr.io/k8s-staging-"];
    const names = [newName, ...staging.map((prefix) => `${prefix}${project}/${project}`)];
    const images = names.map((name) => ({ name, newName, newTag }));
    this.files.set(`${wrapper}/kustomization.yaml`, toYaml({ resources: [posix.relative(wrapper, base)], images }));
    return wrapper;
  }

  private add(tree: Tree, given: string, namedBy: string): string {
    const path = posix.normalize(given).replace(/\/$/, "");
    if (path.split("/")[0] === ".." || posix.isAbsolute(path)) {
      throw new KubeflowError(`${namedBy} names ${given}, which is outside its repository.`);
    }
    const file = [path, ...KUSTOMIZATION_FILES.map((name) => posix.join(path, name))].find((each) => tree.has(each));
    if (!file) throw new KubeflowError(`${path} is missing from ${tree.label}, and ${namedBy} names it.`);
    const staged = posix.join(tree.folder, file);
    if (!this.files.has(staged)) {
      this.files.set(staged, tree.read(file));
      if (file !== path) this.follow(tree, file);
    }
    return posix.join(tree.folder, path);
  }

  private follow(tree: Tree, file: string): void {
    const staged = posix.join(tree.folder, file);
    const original = String(this.files.get(staged));
    const kustomization =
      parseDocuments(original, file)
        .map(({ toData }) => toData())
        .find(Boolean) ?? {};
    if (kustomization.helmCharts) throw new KubeflowError(`${file} inflates a Helm chart, which a lock cannot pin.`);
    const local = (reference: string): string => this.add(tree, posix.join(posix.dirname(file), reference), file);
    let text = original;
    for (const reference of referencesIn(kustomization).sort((left, right) => right.length - left.length)) {
      if (!isUrl(reference)) {
        const added = local(reference);
        if (kustomization.transformers?.includes(reference)) this.pathsInPlugin(added).forEach(local);
        continue;
      }
      const remote = parseRemote(reference);
      if (!remote) throw new KubeflowError(`${file} names ${reference}, which cannot be pinned to a commit on GitHub.`);
      const target = posix.relative(posix.dirname(staged), this.addRemote(remote));
      text = text.replaceAll(reference, () => target);
    }
    this.files.set(staged, text);
  }

  /** A built-in transformer's configuration can name patch files of its own. */
  private pathsInPlugin(staged: string): string[] {
    const content = this.files.get(staged);
    const plugins = content === undefined ? [] : parseDocuments(String(content), staged).map(({ toData }) => toData());
    return plugins
      .flatMap((plugin) => [plugin?.path, ...(plugin?.paths ?? []), ...pathsOf(plugin?.replacements)])
      .filter(isPath);
  }
}

function pathsOf(entries: Loose[] | undefined): unknown[] {
  return (entries ?? []).map((entry) => entry?.path ?? entry);
}

/** Several fields take either a path or a document written in line. */
function isPath(value: unknown): value is string {
  return typeof value === "string" && !value.includes("\n") && !value.trimStart().startsWith("{");
}

function referencesIn(kustomization: Loose): string[] {
  const lists = [
    ...["resources", "bases", "components", "crds", "configurations", "generators", "transformers", "validators"],
    ...["patches", "patchesStrategicMerge", "patchesJson6902", "replacements"],
  ];
  const generators: Loose[] = [...(kustomization.configMapGenerator ?? []), ...(kustomization.secretGenerator ?? [])];
  return [
    ...lists.flatMap((field) => pathsOf(kustomization[field])),
    ...generators.flatMap(({ env, envs, files }) => [
      env,
      ...(envs ?? []),
      ...(files ?? []).map((file: string) => file.replace(/^[^=]*=/, "")),
    ]),
    kustomization.openapi?.path,
  ].filter(isPath);
}
