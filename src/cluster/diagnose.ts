import { indent, messageOf } from "../errors";
import { compareText, unique } from "../manifest";
import type { Manifest, V1ContainerStatus, V1Taint, V1Toleration } from "../manifest";
import { ApiError, type Cluster, conditionOf, core } from "./cluster";
import { currentPods, eventsOf, learnCredentialsOf, statusesOf } from "./pods";

const MOST_PODS = 3;
const MOST_EVENTS = 6;
const LOG_LINES = "10";
const LONGEST_LINE = 400;

const NEXT_STEPS: [RegExp, string][] = [
  [/untolerated taint/, "Lift the taint, or add a toleration under `scheduling.tolerations`"],
  [/Insufficient |Too many pods/, "Add capacity, or lower the requests under `scheduling.resources`"],
  [/didn't match Pod's node affinity/, "Label a node, or change `scheduling.nodeSelector`"],
  [
    /PersistentVolumeClaim|persistent volumes/,
    "Give the cluster a default storage class that can provision, or set `storage.className`",
  ],
  [/InvalidImageName|ImagePull|ErrImage/, "Correct the image, or give its registry and credentials under `images`"],
  [/PodSecurity|denied|forbidden/, "Change the pod with `patches`, or ask the policy's owner for an exception"],
  [/OOMKilled/, "Raise the memory limit under `scheduling.resources`"],
  [/CrashLoopBackOff|exited with/, "Fix what the log shows"],
  [
    /failed calling webhook|error trying to reach service/,
    "Check that the API server can reach the webhook's pod: network policies, and on a private cluster the firewall",
  ],
];

export function nextStep(evidence: readonly string[]): string {
  const advice = NEXT_STEPS.find(([pattern]) => evidence.some((line) => pattern.test(line)))?.[1];
  return `${advice ?? "Fix the cause, or raise `timeoutSeconds` if it is only slow"}, then run \`pulumi up\` again. It resumes here.`;
}

/** Describes an object that is not ready: its pods' states and reasons, recent events, and the last log lines. */
export async function diagnose(cluster: Cluster, object: Manifest): Promise<string[]> {
  try {
    const live = await cluster.get(object);
    if (!live) return [];
    const { creator, pods } = await currentPods(cluster, live);
    const shown = worstOf(pods);
    return [
      ...(creator && pods.length === 0 ? ["It has no pods."] : []),
      ...shown.flatMap(describePod),
      ...(await taintsAgainst(cluster, shown)),
      ...(await recentEvents(cluster, unique([live, creator ?? live, ...shown]))),
      ...(await lastLogLines(cluster, shown)),
    ];
  } catch (error) {
    return [`It could not be examined further: ${messageOf(error)}`];
  }
}

/** The few pods that a report has room for: first those in which a container has failed, then those that are not ready. */
export function worstOf(pods: readonly Manifest[]): Manifest[] {
  const rankOf = (pod: Manifest): number => (statusesOf(pod).some(hasFailed) ? 0 : isReady(pod) ? 2 : 1);
  return pods.toSorted((left, right) => rankOf(left) - rankOf(right)).slice(0, MOST_PODS);
}

function hasFailed({ state, lastState, ready }: V1ContainerStatus): boolean {
  return !ready && Boolean((state?.terminated ?? lastState?.terminated)?.exitCode);
}

export function isReady(pod: Manifest): boolean {
  return conditionOf(pod, "Ready")?.status === "True";
}

function hasRun({ state, lastState }: V1ContainerStatus): boolean {
  return Boolean(state?.running ?? state?.terminated ?? lastState?.terminated);
}

/** Why the first of these pods that is not ready is so, on one line. */
export function presentReason(pods: readonly Manifest[]): string {
  const pod = pods.find((each) => !isReady(each));
  return pod ? describePod(pod).join(" ").replace(/\s+/g, " ") : "";
}

export function describePod(pod: Manifest): string[] {
  const scheduling = conditionOf(pod, "PodScheduled");
  const reasons = [
    ...(scheduling?.status === "False" ? [scheduling.message ?? scheduling.reason] : []),
    ...statusesOf(pod)
      .filter(({ ready }) => !ready)
      .map(describeContainer),
  ];
  const { namespace, name } = pod.metadata;
  return [
    `Pod ${namespace}/${name} is ${pod.status?.phase}${isReady(pod) ? " and Ready" : ""}${reasons.length > 0 ? ":" : "."}`,
    ...reasons.map(indent),
  ];
}

function describeContainer({ name, state, lastState, restartCount }: V1ContainerStatus): string {
  const { reason = "running, but not ready", message } = state?.waiting ?? state?.terminated ?? {};
  const exit = state?.terminated ?? lastState?.terminated;
  const history = exit
    ? ` It exited with ${exit.exitCode} (${exit.reason}), and has restarted ${restartCount} times.`
    : "";
  return `${name}: ${reason}${message ? `: ${message}` : "."}${history}`;
}

/** Names the taints that keep a pod off the nodes, because recent schedulers do not. */
async function taintsAgainst(cluster: Cluster, pods: Manifest[]): Promise<string[]> {
  const pod = pods.find((each) => /untolerated taint/.test(conditionOf(each, "PodScheduled")?.message ?? ""));
  if (!pod) return [];
  const isTolerated = (taint: V1Taint): boolean =>
    pod.spec.tolerations?.some(
      ({ key, operator, value = "", effect }: V1Toleration) =>
        (!key || key === taint.key) &&
        (!effect || effect === taint.effect) &&
        (operator === "Exists" || value === (taint.value ?? "")),
    );
  const taints = (await cluster.list(core("Node"))).flatMap(({ spec }): V1Taint[] => spec?.taints ?? []);
  const names = taints
    .filter((taint) => taint.effect !== "PreferNoSchedule" && !isTolerated(taint))
    .map(({ key, value, effect }) => `${key}${value ? `=${value}` : ""}:${effect}`);
  return names.length > 0 ? [`The untolerated taints are ${unique(names).join(", ")}.`] : [];
}

async function recentEvents(cluster: Cluster, objects: Manifest[]): Promise<string[]> {
  const lists = await Promise.all(objects.map(({ metadata }) => eventsOf(cluster, metadata)));
  const time = (event: Manifest): string => event.lastTimestamp ?? event.eventTime ?? "";
  const events = lists.flat().sort((left, right) => compareText(time(left), time(right)));
  const lines = unique(events.map(({ type, reason, message }) => indent(`${type} ${reason}: ${message?.trim()}`)));
  return lines.length > 0 ? ["Recent events:", ...lines.slice(-MOST_EVENTS)] : [];
}

/** Quotes the first of these pods that has run, and of its containers the one that is most likely to say what is wrong. */
export async function lastLogLines(cluster: Cluster, pods: readonly Manifest[]): Promise<string[]> {
  const pod = pods.find((each) => statusesOf(each).some(hasRun));
  if (!pod) return [];
  const started = statusesOf(pod).filter(hasRun);
  const container =
    started.find(hasFailed) ??
    started.find(({ ready, state }) => !ready && !state?.terminated) ??
    started[started.length - 1];
  try {
    await learnCredentialsOf(cluster, pods);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return [
      `The log of ${container.name} is not quoted, because it may repeat a Secret that cannot be read: ${error.message}`,
    ];
  }
  const query = new URLSearchParams({
    container: container.name,
    tailLines: LOG_LINES,
    previous: String(Boolean(container.state?.waiting)),
  });
  const { status, body } = await cluster.connection.send(`${cluster.pathOf(pod)}/log?${query}`, {
    headers: { accept: "*/*" },
  });
  if (status !== 200) return [`The log of ${container.name} could not be read: ${body?.message ?? status}`];
  const lines = cluster.redactor.text(String(body)).split("\n").filter(Boolean);
  return lines.length > 0
    ? [`Last log lines of ${container.name}:`, ...lines.map((line) => indent(shortened(line)))]
    : [`The log of ${container.name} is empty.`];
}

function shortened(line: string): string {
  return line.length > LONGEST_LINE ? `${line.slice(0, Math.max(0, line.lastIndexOf(" ", LONGEST_LINE)))} …` : line;
}
