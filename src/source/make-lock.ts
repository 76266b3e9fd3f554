import { posix } from "node:path";
import { KubeflowError } from "../errors";
import { unique } from "../manifest";
import { Closure, type Tree } from "./closure";
import { withTemporaryFolder } from "./disk";
import { failuresOf, overlaysIn } from "./entry";
import { mirrorFolder } from "./files";
import { KUSTOMIZATION_FILES } from "./kustomization";
import { type Lock, LOCK_FORMAT } from "./lock";
import type { Remote } from "./remote";
import { AlteredMirror, commitInMirror, Recorder } from "./trees";

export interface LockRequest {
  /** The entry point. */
  readonly entry: Remote;
  /** The folder of a local checkout, if that is the source. */
  readonly checkout?: string;
  /**
   * Whether its overlays are known to give the same objects when each is built alone. A small preset then builds only
   * its own.
   */
  readonly isSeparable: boolean;
  /** Overlays to pin as well, if the source has them. */
  readonly optional: readonly string[];
  /** Whether a component takes objects from the overlay at this path. */
  isKnown(path: string): boolean;
}

export interface LockResult {
  lock: Lock;
  warnings: string[];
}

/** Locks an entry point with all that it reads. An overlay that cannot be read whole is noted, and stops nothing. */
export function lockDistribution(request: LockRequest): LockResult {
  return withTemporaryFolder((scratch) => {
    const { entry, checkout, isSeparable, isKnown } = request;
    const recorder = new Recorder(scratch, checkout);
    const tree = recorder.open(entry);
    mustHaveEntry(tree, entry);
    const nameOf = (staged: string): string =>
      staged.startsWith(`${tree.folder}/`) ? staged.slice(tree.folder.length + 1) : staged;

    const closure = new Closure(recorder.open);
    const root = closure.addRemote(entry);
    const listed = unique(closure.bases.get(root) ?? []);
    const overlays = isSeparable ? listed : overlaysIn(closure, root, (base) => isKnown(nameOf(base)));
    const failures = new Map([...failuresOf(closure, overlays)].map(([base, failure]) => [nameOf(base), failure]));
    const whole = isSeparable ? undefined : entry.path;
    const example = [...overlays.map(nameOf), ...(whole ? [whole] : [])];

    const optional = request.optional.filter((path) => !example.includes(path) && kustomizationIn(tree, path));
    for (const path of optional) {
      try {
        new Closure(recorder.open).addComplete({ ...entry, path });
      } catch (error) {
        if (!(error instanceof KubeflowError)) throw error;
        failures.set(path, error);
      }
    }
    for (const failure of [...closure.failures.values(), ...failures.values()])
      if (failure instanceof AlteredMirror) throw failure;

    const incomplete = Object.fromEntries([...failures].map(([path, { message }]) => [path, message]));
    const repositories = recorder.repositories();
    return {
      lock: { format: LOCK_FORMAT, repositories, entry: whole, example, optional, incomplete },
      warnings: [
        ...[...failures].map(([path, { message }]) => `${path} is incomplete, and is refused when used: ${message}`),
        ...unique(recorder.absent).map(
          (path) =>
            `The mirror lacks ${path}. It is locked by its listed hash, and is refused unless GitHub supplies it.`,
        ),
        ...unpinnedCharts(closure),
      ],
    };
  });
}

/** Locks bases that belong to no entry point. */
export function lockBases(bases: readonly Remote[]): Lock {
  return withTemporaryFolder((scratch) => {
    const recorder = new Recorder(scratch);
    for (const base of bases) new Closure(recorder.open).addComplete(base);
    return { format: LOCK_FORMAT, repositories: recorder.repositories(), example: [], optional: [], incomplete: {} };
  });
}

export function unpinnedCharts({ charts }: Closure): string[] {
  return charts
    .filter(({ isVendored }) => !isVendored)
    .map(
      ({ name }) =>
        `Helm fetches the chart ${name} from its repository, so no lock pins it and no mirror holds it. To change that, unpack it into the kustomization's chartHome.`,
    );
}

function kustomizationIn(tree: Tree, folder: string): string | undefined {
  return KUSTOMIZATION_FILES.map((name) => posix.join(folder, name)).find((file) => tree.has(file));
}

function mustHaveEntry(tree: Tree, entry: Remote): void {
  if (kustomizationIn(tree, entry.path)) return;
  throw new KubeflowError(
    `${tree.label} has no ${posix.join(entry.path, "kustomization.yaml")}.`,
    commitInMirror(entry)
      ? `It was read from the mirror ${mirrorFolder()}, and \`fetch\` copies only part of a release. Check --entry, or unset KUBEFLOW_MIRROR to lock it from GitHub.`
      : "Give --entry the folder that you pass to `kustomize build`, from the top of the repository.",
  );
}
