import type { Catalog } from "../blueprint/catalog";
import {
  annotate,
  groupBy,
  groupOf,
  isBuiltIn,
  isCrd,
  isLongRunning,
  isPartial,
  toYaml,
  toYamlStream,
  unique,
} from "../manifest";
import type { Manifest } from "../manifest";
import type { Step, WebhookGate } from "../plan/model";

export const SCRIPT = "apply.sh";
export const SCRIPT_MARK = "# Written by pulumi-kubeflow render --out.";
const SYNC_OPTIONS = "argocd.argoproj.io/sync-options";

function quote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

function kustomization(resources: string[]): string {
  return toYaml({ apiVersion: "kustomize.config.k8s.io/v1beta1", kind: "Kustomization", resources });
}

/** Deleting one of these takes users' data with it. */
function holdsData(object: Manifest, catalog: Catalog): boolean {
  const isContainer = ["Namespace", "PersistentVolumeClaim"].includes(object.kind) || catalog.makesNamespace(object);
  return isContainer || isCrd(object) || isPartial(object);
}

function forGitOps(object: Manifest, wave: number, catalog: Catalog): Manifest {
  const copy = { ...object, metadata: { ...object.metadata } };
  const { annotations = {} } = object.metadata;
  const options = [
    // Large CRDs exceed the annotation that a client-side apply writes.
    "ServerSideApply=true",
    ...(!isBuiltIn(object) ? ["SkipDryRunOnMissingResource=true"] : []),
    ...(holdsData(object, catalog) ? ["Prune=false", "Delete=false"] : []),
  ];
  const own = annotations[SYNC_OPTIONS]?.split(",") ?? [];
  const added = options.filter((option) => !own.some((each) => each.split("=")[0].trim() === option.split("=")[0]));
  annotate(copy, {
    ...(holdsData(object, catalog) && { "kustomize.toolkit.fluxcd.io/prune": "disabled" }),
    ...annotations,
    "argocd.argoproj.io/sync-wave": String(wave),
    [SYNC_OPTIONS]: [...own, ...added].join(","),
  });
  return copy;
}

function waitFor({ object, readyCondition: condition }: Step): string[] {
  const { kind, metadata } = object;
  const target = [
    ...(metadata.namespace ? ["-n", metadata.namespace] : []),
    `${kind.toLowerCase()}.${groupOf(object)}/${metadata.name}`,
  ]
    .map(quote)
    .join(" ");
  if (isLongRunning(object)) return [`kubectl rollout status --timeout="\${TIMEOUT}s" ${target}`];
  // A CRD has no conditions for a moment, and `kubectl wait` fails on that at once.
  return condition ? [`retry kubectl wait --timeout=5s --for=condition=${condition} ${target}`] : [];
}

function script(waves: [string, Step[]][]): string {
  const proved = new Set<string>();
  const injects = ({ key, mark, samples }: WebhookGate): string[] =>
    mark && !proved.has(key) && proved.add(key)
      ? [`retry injects ${quote(mark)} ${quote(JSON.stringify(samples[0]))}`]
      : [];
  const body = waves.flatMap(([folder, steps]) => {
    const gates = steps.flatMap((step) => step.gates);
    const apply = `kubectl apply --server-side --field-manager=pulumi-kubeflow -f ${folder}/objects.yaml`;
    return [
      `\necho "== ${folder}"`,
      ...gates.flatMap((gate) => (gate.type === "webhook" ? injects(gate) : [])),
      ...(gates.length > 0 ? [`retry ${apply} --dry-run=server`] : []),
      apply,
      ...steps.flatMap(waitFor),
    ];
  });
  const head = [
    "#!/bin/sh",
    `${SCRIPT_MARK} It applies each wave once, and waits between them.`,
    "set -eu",
    'cd "$(dirname "$0")"',
    "TIMEOUT=${TIMEOUT:-600}",
    "retry() {",
    "  deadline=$(($(date +%s) + TIMEOUT))",
    '  until output=$("$@" 2>&1); do',
    '    [ "$(date +%s)" -lt "$deadline" ] || { echo "$output" >&2; return 1; }',
    "    sleep 1",
    "  done",
    "}",
    'injects() { printf %s "$2" | kubectl create --dry-run=server -o json -f - | grep -qF "$1"; }',
  ];
  return `${[...head, ...body].join("\n")}\n`;
}

function forFlux(folders: string[], repositoryPath: string): string {
  const name = (folder: string): string => `kubeflow-${folder}`;
  return toYamlStream(
    folders.map((folder, at) => ({
      apiVersion: "kustomize.toolkit.fluxcd.io/v1",
      kind: "Kustomization",
      metadata: { name: name(folder), namespace: "flux-system" },
      spec: {
        sourceRef: { kind: "GitRepository", name: "flux-system" },
        path: `./${repositoryPath}/${folder}`,
        ...(at > 0 && { dependsOn: [{ name: name(folders[at - 1]) }] }),
        ...{ interval: "30m", retryInterval: "20s", timeout: "10m", wait: true },
        // An object can move to another wave in an upgrade, and pruning would then delete it.
        prune: false,
      },
    })),
  );
}

/** The files of an export, by path. Nothing in a wave needs anything else in it. */
export function waveFiles(steps: readonly Step[], repositoryPath: string, catalog: Catalog): Map<string, string> {
  const depths = unique(steps.map(({ depth }) => depth));
  const waves = [...groupBy(steps, ({ depth }) => `wave-${String(depths.indexOf(depth)).padStart(2, "0")}`)];
  const folders = waves.map(([folder]) => folder);
  return new Map([
    [SCRIPT, script(waves)],
    ["kustomization.yaml", kustomization(folders)],
    ["flux/kustomizations.yaml", forFlux(folders, repositoryPath)],
    ...waves.flatMap(([folder, members], at): [string, string][] => [
      [`${folder}/kustomization.yaml`, kustomization(["objects.yaml"])],
      [`${folder}/objects.yaml`, toYamlStream(members.map(({ object }) => forGitOps(object, at, catalog)))],
    ]),
  ]);
}
