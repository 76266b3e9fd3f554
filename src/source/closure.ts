import { posix } from "node:path";
import { KubeflowError } from "../errors";
import { append, toYaml } from "../manifest";
import { chartsIn, inputsOf, inputsOfPlugins, KUSTOMIZATION_FILES } from "./kustomization";
import { parseKustomization, pluginsIn, resourcesIn } from "./kustomization";
import { isUrl, parseRemote, type Remote, withoutCredentials } from "./remote";

/** One repository at one commit, or a folder on this machine. */
export interface Tree {
  /** Where its files are put for kustomize. */
  readonly folder: string;
  readonly label: string;
  has(path: string): boolean;
  /** The files below a folder. */
  list(folder: string): string[];
  read(path: string): Buffer;
}

export type OpenTree = (remote: Remote) => Tree;

/** Says what a URL stands for. Undefined leaves the URL for kustomize to fetch. */
export type ResolveUrl = (url: string, namedBy: string) => Remote | undefined;

export function mustPin(url: string, namedBy: string): Remote {
  const remote = parseRemote(url);
  if (remote) return remote;
  throw new KubeflowError(
    `${namedBy} names ${withoutCredentials(url)}, which is neither a git repository nor a YAML file on a web server.`,
  );
}

/** Everything that kustomize reads for one kustomization, with each URL replaced by a path, so that it needs no network. */
export class Closure {
  /** Content by path, below a folder that holds all of the trees. The other fields hold such paths too. */
  readonly files = new Map<string, Buffer | string>();
  /** The folders that each folder takes objects from, itself or through a kustomize component. */
  readonly bases = new Map<string, string[]>();
  /** Why a base could not be read whole. The walk goes on, since the caller may have no need of that base. */
  readonly failures = new Map<string, KubeflowError>();
  readonly charts: { name: string; isVendored: boolean }[] = [];

  constructor(
    private readonly open: OpenTree,
    private readonly resolve: ResolveUrl = mustPin,
  ) {}

  /** Adds a base and returns its path. Throws unless all of it could be read. */
  addComplete(remote: Remote): string {
    const path = this.addRemote(remote);
    for (const failure of this.failures.values()) throw failure;
    return path;
  }

  /** Adds a base and returns its path. `parent` is the base that takes objects from it. */
  addRemote(remote: Remote, parent?: string): string {
    const tree = this.open(remote);
    const base = this.addResource(tree, remote.path, tree.label, parent);
    if (!remote.image) return base;
    const wrapper = `releases/${tree.folder}`;
    const [newName, newTag] = remote.image.split(":");
    const project = remote.repository.split("/")[1];
    const staging = ["us-central1-docker.pkg.dev/k8s-staging-images/", "gcr.io/k8s-staging-"];
    const names = [newName, ...staging.map((prefix) => `${prefix}${project}/${project}`)];
    const images = names.map((name) => ({ name, newName, newTag }));
    this.files.set(`${wrapper}/kustomization.yaml`, toYaml({ resources: [posix.relative(wrapper, base)], images }));
    return wrapper;
  }

  /** Adds a file or a folder that holds objects, and returns its path. */
  addResource(tree: Tree, given: string, namedBy: string, parent?: string): string {
    const path = pathIn(given, namedBy);
    const staged = posix.join(tree.folder, path);
    if (!parent || tree.has(path) || /\.(ya?ml|json)$/.test(path)) return this.add(tree, path, namedBy, staged);
    append(this.bases, parent, staged);
    try {
      this.add(tree, path, namedBy, staged);
    } catch (error) {
      if (!(error instanceof KubeflowError)) throw error;
      this.failures.set(staged, error);
    }
    return staged;
  }

  private add(tree: Tree, path: string, namedBy: string, base: string): string {
    const file = [path, ...KUSTOMIZATION_FILES.map((name) => posix.join(path, name))].find((each) => tree.has(each));
    if (!file) throw new KubeflowError(`${path} is missing from ${tree.label}, and ${namedBy} names it.`);
    const staged = posix.join(tree.folder, file);
    if (!this.files.has(staged)) {
      this.files.set(staged, tree.read(file));
      if (file !== path) this.follow(tree, file, base);
    }
    return posix.join(tree.folder, path);
  }

  private follow(tree: Tree, file: string, base: string): void {
    const [staged, folder] = [posix.join(tree.folder, file), posix.dirname(file)];
    let text = String(this.files.get(staged));
    const kustomization = parseKustomization(text, file);
    const addInput = (reference: string): string =>
      this.add(tree, pathIn(posix.join(folder, reference), file), file, base);
    const resources = resourcesIn(kustomization);
    const targets = new Map<string, string>();
    for (const reference of [...resources, ...inputsOf(kustomization)]) {
      const isResource = resources.includes(reference);
      if (isUrl(reference)) targets.set(reference, this.addUrl(reference, staged, file, base, isResource));
      else if (isResource) this.addResource(tree, posix.join(folder, reference), file, base);
      else addInput(reference);
    }
    for (const plugin of pluginsIn(kustomization)) {
      const content = this.files.get(posix.join(tree.folder, folder, plugin)) ?? (plugin.includes("\n") ? plugin : "");
      inputsOfPlugins(content, file).forEach(addInput);
    }
    for (const { name, folders } of chartsIn(kustomization)) {
      const vendored = folders.flatMap((each) => tree.list(pathIn(posix.join(folder, each), file)));
      for (const path of vendored) this.add(tree, path, file, base);
      this.charts.push({ name, isVendored: vendored.length > 0 });
    }
    // One URL can be the start of another.
    for (const [url, target] of [...targets].sort(([left], [right]) => right.length - left.length))
      text = text.replaceAll(url, () => target);
    this.files.set(staged, text);
  }

  /** Returns what the kustomization at `staged` must say in place of the URL. */
  private addUrl(url: string, staged: string, namedBy: string, base: string, isResource: boolean): string {
    const remote = this.resolve(url, namedBy);
    if (!remote) return url;
    const added = this.addRemote(remote, isResource ? base : undefined);
    const content = this.files.get(added);
    if (content === undefined) return posix.relative(posix.dirname(staged), added);
    // Kustomize reads a single file only from below the kustomization's own folder.
    this.files.set(posix.join(posix.dirname(staged), ".remote", added), content);
    return posix.join(".remote", added);
  }
}

function pathIn(given: string, namedBy: string): string {
  const path = posix.normalize(given).replace(/\/$/, "");
  if (path.split("/")[0] !== ".." && !posix.isAbsolute(path)) return path;
  throw new KubeflowError(
    `${namedBy} names ${given}, which is outside its repository.`,
    "For a checkout, give `--path` a folder that holds both, and `--entry` the way from there.",
  );
}
