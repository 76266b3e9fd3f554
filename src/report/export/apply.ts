import type { Common } from "../../config/common";
import { groupOf, isLongRunning } from "../../manifest";
import type { Step, WebhookGate } from "../../plan/model";
import { PRUNE_SCRIPT } from "./pruning";
import { MANAGER, quote, SCRIPT_HEAD } from "./shell";

export const SCRIPT = "apply.sh";

export interface Wave {
  readonly folder: string;
  readonly steps: readonly Step[];
  /** It takes fields over from the controllers that wrote them. */
  readonly isForced: boolean;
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

export function applyScript(waves: readonly Wave[], { adopt, timeoutSeconds }: Common): string {
  const proved = new Set<string>();
  const injects = ({ key, mark, samples }: WebhookGate): string[] =>
    mark && !proved.has(key) && proved.add(key)
      ? [`retry injects ${quote(mark)} ${quote(JSON.stringify(samples[0]))}`]
      : [];
  const body = waves.flatMap(({ folder, steps, isForced }) => {
    const gates = steps.flatMap((step) => step.gates);
    const force = isForced || adopt ? " --force-conflicts" : "";
    const apply = `kubectl apply --server-side${force} --field-manager=${MANAGER} -f ${folder}/objects.yaml`;
    return [
      `\necho "== ${folder}"`,
      ...gates.flatMap((gate) => (gate.type === "webhook" ? injects(gate) : [])),
      ...(gates.length > 0 ? [`retry ${apply} --dry-run=server`] : []),
      apply,
      ...steps.flatMap(waitFor),
    ];
  });
  const head = [
    `${SCRIPT_HEAD} It applies each wave once, waits between them, and then prunes.`,
    "set -eu",
    'cd "$(dirname "$0")"',
    `TIMEOUT=\${TIMEOUT:-${timeoutSeconds}}`,
    "retry() {",
    "  deadline=$(($(date +%s) + TIMEOUT))",
    '  until output=$("$@" 2>&1); do',
    '    [ "$(date +%s)" -lt "$deadline" ] || { echo "$output" >&2; return 1; }',
    "    sleep 1",
    "  done",
    "}",
    'injects() { printf %s "$2" | kubectl create --dry-run=server -o json -f - | grep -qF "$1"; }',
  ];
  const prune = `sh ${PRUNE_SCRIPT}`;
  return `${[...head, `${prune} --check`, ...body, `\necho "== pruning"`, prune].join("\n")}\n`;
}
