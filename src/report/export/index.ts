import type { Blueprint } from "../../blueprint/blueprint";
import { annotate, groupBy, isBuiltIn, isPartial, keyOf, toYaml, toYamlStream, unique } from "../../manifest";
import type { Manifest } from "../../manifest";
import type { Step } from "../../plan/model";
import { labelOfRelease } from "../../releases/held";
import { applyScript, SCRIPT, type Wave } from "./apply";
import { judgeDepartures } from "./departures";
import { FLUX_KEEP, forFlux } from "./flux";
import { EXPORT, keeper, PRUNE_SCRIPT, pruningFiles, SYNC_WAVE } from "./pruning";
import { RELEASE_FILE } from "./release";

export { SCRIPT } from "./apply";
export { releaseOfExport } from "./release";
export { SCRIPT_MARK } from "./shell";
export const EXECUTABLES = [SCRIPT, PRUNE_SCRIPT];
const SYNC_OPTIONS = "argocd.argoproj.io/sync-options";

/** Where an export goes. */
export interface Destination {
  /** What tells its objects from those of another export on the cluster. */
  readonly name: string;
  readonly repositoryPath: string;
  /** The objects of the export that it replaces. */
  readonly former: readonly Manifest[];
}

export interface Export {
  /** By path. */
  readonly files: Map<string, string>;
  readonly waves: readonly Wave[];
  readonly warnings: readonly string[];
}

function kustomization(resources: string[]): string {
  return toYaml({ apiVersion: "kustomize.config.k8s.io/v1beta1", kind: "Kustomization", resources });
}

function forGitOps(object: Manifest, wave: number, name: string, mustStay: boolean): Manifest {
  const copy = { ...object, metadata: { ...object.metadata } };
  const { annotations = {} } = object.metadata;
  const own = annotations[SYNC_OPTIONS]?.split(",") ?? [];
  const stays = mustStay || own.some((each) => each.trim() === "Prune=false");
  const options = [
    // Large CRDs exceed the annotation that a client-side apply writes.
    "ServerSideApply=true",
    ...(!isBuiltIn(object) ? ["SkipDryRunOnMissingResource=true"] : []),
    ...(stays ? ["Prune=false", "Delete=false"] : []),
  ];
  const added = options.filter((option) => !own.some((each) => each.split("=")[0].trim() === option.split("=")[0]));
  annotate(copy, {
    ...(stays && { [FLUX_KEEP]: "disabled" }),
    // Flux would otherwise take away what an administrator has added with kubectl.
    ...(isPartial(object) && { "kustomize.toolkit.fluxcd.io/ssa": "merge" }),
    ...annotations,
    [EXPORT]: name,
    [SYNC_WAVE]: String(wave),
    [SYNC_OPTIONS]: [...own, ...added].join(","),
  });
  return copy;
}

/** Nothing in a wave needs anything else in it. Components may change the objects of `steps`. */
export function exportOf(blueprint: Blueprint, steps: readonly Step[], destination: Destination): Export {
  const { catalog, enabled, common } = blueprint;
  const { name, repositoryPath, former } = destination;
  const departures = judgeDepartures(blueprint, former);
  const exported = catalog.enabledIn(enabled).map((spec) => {
    const own = steps.filter(({ component }) => component === spec.id).map(({ object }) => object);
    return { component: spec.id, ...spec.inWaves?.(own, former, blueprint) };
  });
  const keys = new Set(steps.map(({ key }) => key));
  const last = exported
    .flatMap(({ component, last: objects = [] }) =>
      objects.map((object): Step => ({ object, component, key: keyOf(object), needs: [], gates: [], depth: Infinity })),
    )
    .filter(({ key }) => !keys.has(key));
  const all = [...steps, ...last];
  const depths = unique(all.map(({ depth }) => depth));
  const waves = [...groupBy(all, ({ depth }) => `wave-${String(depths.indexOf(depth)).padStart(2, "0")}`)].map(
    ([folder, members]): Wave => ({ folder, steps: members, isForced: members[0] === last[0] }),
  );
  const folders = waves.map(({ folder }) => folder);
  const mustStay = keeper(blueprint);
  const files = new Map([
    [SCRIPT, applyScript(waves, common)],
    [RELEASE_FILE, `${labelOfRelease(blueprint.upstream.release.lock)}\n`],
    ...pruningFiles(
      all.map(({ object }) => object),
      catalog,
      name,
    ),
    ["kustomization.yaml", kustomization(folders)],
    ["flux/kustomizations.yaml", forFlux(folders, repositoryPath)],
    ...waves.flatMap(({ folder, steps: members }, at): [string, string][] => [
      [`${folder}/kustomization.yaml`, kustomization(["objects.yaml"])],
      [`${folder}/objects.yaml`, toYamlStream(members.map((step) => forGitOps(step.object, at, name, mustStay(step))))],
    ]),
  ]);
  return { files, waves, warnings: [...departures, ...exported.flatMap(({ warnings = [] }) => warnings)] };
}
