import { type Blueprint, ownObjects } from "../../blueprint/blueprint";
import { ApiError, type Cluster, core } from "../../cluster/cluster";
import { Inventory } from "../../cluster/inventory";
import { statusesOf } from "../../cluster/pods";
import {
  containersOf,
  groupBy,
  isCrd,
  isLongRunning,
  type Manifest,
  selects,
  toYaml,
  toYamlStream,
  unique,
} from "../../manifest";
import { isLastApplied } from "../../redaction";
import { labelOf } from "../../source/lock";
import { readSecrets, withoutBoundValues } from "./secrets";

const LOG_LINES = "1000";

/** Lists a core kind. One that is refused is empty, since a bundle has whatever could be read. */
type Lister = (kind: string, namespace?: string) => Promise<Manifest[]>;

/** What a bug report needs, by the name of its file. `about` goes into `versions.yaml`, and `status` is the command's own result. */
export async function gatherBundle(
  cluster: Cluster,
  blueprint: Blueprint,
  about: object,
  status: object,
): Promise<Map<string, string>> {
  const planned = ownObjects(blueprint);
  const inventory = await Inventory.take(cluster, planned);
  const bound: string[] = [];
  const objects = planned.flatMap((object) => {
    const live = inventory.find(object);
    return live ? outline(withoutBoundValues(live, object, bound)) : [];
  });
  const unread: string[] = [];
  const list: Lister = (kind, namespace) =>
    cluster.list(core(kind), namespace).catch((cause: unknown) => {
      if (!(cause instanceof ApiError)) throw cause;
      unread.push(`${kind}s${namespace ? ` in ${namespace}` : ""}: ${cause.message}\n`);
      return [];
    });
  const pods = await podsOf(list, planned.filter(isLongRunning));
  const [events, logs, versions] = await Promise.all([
    eventsAbout(list, [...objects, ...pods]),
    Promise.all(pods.map((pod) => logsOf(cluster, pod))),
    versionsOf(cluster, list),
    readSecrets(cluster, blueprint, pods),
  ]);
  // Texts are hidden before they are written as YAML, which could break one across lines.
  const redactor = cluster.redactor.add(...bound).learn(objects);
  const hide = <T>(data: T): T => redactor.data(data);
  const manifests = blueprint.upstream.release.lock.repositories.map((each) => `${labelOf(each)} ${each.commit}`);
  return new Map([
    ["versions.yaml", toYaml(hide({ ...about, manifests, ...versions }))],
    ["status.yaml", toYaml(hide(JSON.parse(JSON.stringify(status))))],
    ["objects.yaml", toYamlStream(hide(objects))],
    ["pods.yaml", toYamlStream(hide(pods.map(outline)))],
    ["events.yaml", toYaml(hide(events))],
    ...[...logs.flat(), ...(unread.length > 0 ? [["unread.txt", unread.sort().join("")]] : [])].map(
      ([file, text]): [string, string] => [file, hide(text)],
    ),
  ]);
}

/** Leaves out a Secret's values, a CRD's schemas, what a pod repeats of its workload, and the last applied copy of the object. */
function outline({ metadata: { managedFields: _fields, annotations = {}, ...identity }, ...rest }: Manifest): Manifest {
  const kept = Object.entries(annotations).filter(([key]) => !isLastApplied(key));
  const object: Manifest = { ...rest, metadata: { ...identity, annotations: Object.fromEntries(kept) } };
  const { apiVersion, kind, metadata, spec, status } = object;
  if (kind === "Secret")
    return { apiVersion, kind, metadata: identity, type: object.type, keys: Object.keys(object.data ?? {}) };
  if (isCrd(object)) return { apiVersion, kind, metadata, status };
  if (kind !== "Pod") return object;
  const containers = containersOf(spec).map(({ name, image, resources }) => ({
    name,
    image,
    resources: resources ?? {},
  }));
  return { apiVersion, kind, metadata, spec: { nodeName: spec.nodeName ?? "", containers }, status };
}

/** Only the platform's own pods. Users' logs are theirs. */
async function podsOf(list: Lister, workloads: readonly Manifest[]): Promise<Manifest[]> {
  const lists = [...groupBy(workloads, ({ metadata }) => metadata.namespace ?? "default")].map(
    async ([namespace, own]) =>
      (await list("Pod", namespace)).filter(({ metadata }) =>
        own.some(({ spec }) => selects(spec.selector, metadata.labels ?? {})),
      ),
  );
  return (await Promise.all(lists)).flat();
}

async function eventsAbout(list: Lister, objects: readonly Manifest[]): Promise<object[]> {
  const owners = objects.flatMap(({ metadata }) => metadata.ownerReferences ?? []);
  const uids = new Set([...objects.map(({ metadata }) => metadata.uid), ...owners.map(({ uid }) => uid)]);
  const workloads = objects.filter(isLongRunning).map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
  // A ReplicaSet that cannot make its pods has the events that say why, and no pod to lead to it.
  const isOurs = ({ uid, kind, namespace, name }: Record<string, string>): boolean =>
    uids.has(uid) || (kind === "ReplicaSet" && workloads.includes(`${namespace}/${name.replace(/-\w+$/, "")}`));
  const namespaces = unique(objects.map(({ metadata }) => metadata.namespace ?? "default"));
  const events = (await Promise.all(namespaces.map((namespace) => list("Event", namespace)))).flat();
  return events
    .filter(({ involvedObject }) => isOurs(involvedObject))
    .map(({ involvedObject: { kind, namespace, name }, type, reason, message, count, lastTimestamp, eventTime }) => ({
      object: [kind, namespace, name].filter(Boolean).join("/"),
      ...{ time: lastTimestamp ?? eventTime ?? "", type, reason, message: message ?? "", count: count ?? 1 },
    }));
}

/** The end of each container's log, and of its last run's if it has restarted. One that cannot be read says why. */
function logsOf(cluster: Cluster, pod: Manifest): Promise<[string, string][]> {
  const runs = statusesOf(pod).flatMap(({ name, restartCount }) =>
    [false, ...(restartCount > 0 ? [true] : [])].map((previous) => ({ name, previous })),
  );
  return Promise.all(
    runs.map(async ({ name, previous }): Promise<[string, string]> => {
      const query = new URLSearchParams({
        container: name,
        tailLines: LOG_LINES,
        timestamps: "true",
        previous: String(previous),
      });
      const text = await cluster.read(`${cluster.pathOf(pod)}/log?${query}`, "*/*").catch((cause: unknown) => {
        if (cause instanceof ApiError) return `It could not be read: ${cause.message}`;
        throw cause;
      });
      return [
        `logs/${pod.metadata.namespace}/${pod.metadata.name}/${name}${previous ? ".previous" : ""}.log`,
        String(text ?? ""),
      ];
    }),
  );
}

async function versionsOf(cluster: Cluster, list: Lister): Promise<object> {
  const nodes = (await list("Node")).map(({ metadata, spec, status: { nodeInfo, allocatable } }) => ({
    name: metadata.name,
    ...{ kubelet: nodeInfo.kubeletVersion, runtime: nodeInfo.containerRuntimeVersion },
    ...{ system: `${nodeInfo.osImage} ${nodeInfo.architecture}`, allocatable, taints: spec.taints ?? [] },
  }));
  return { kubernetes: (await cluster.read("/version"))?.gitVersion, nodes };
}
