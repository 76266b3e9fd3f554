// What a kubelet would report, for every Node that exists.
const RENEW_MS = 10_000;
const renewed = new Map();
let addresses = 0;

const isTrue = (type) => ({ type, status: "True", lastTransitionTime: new Date().toISOString() });

function nodeNamed(name, labels = {}) {
  const usual = { "kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64" };
  return { apiVersion: "v1", kind: "Node", metadata: { name, labels: { ...usual, ...labels } } };
}

async function keepNodes(api, nodes) {
  for (const { metadata, status } of nodes.values()) {
    const isReady = status.conditions?.[0].status === "True";
    if (isReady && Date.now() - renewed.get(metadata.uid) < RENEW_MS) continue;
    renewed.set(metadata.uid, Date.now());
    const capacity = { cpu: "64", memory: "256Gi", "ephemeral-storage": "1Ti", pods: "250" };
    await api.merge(`/api/v1/nodes/${metadata.name}/status`, {
      status: {
        capacity,
        allocatable: capacity,
        addresses: [{ type: "InternalIP", address: "10.244.0.1" }],
        nodeInfo: {
          architecture: "amd64",
          operatingSystem: "linux",
          kubeletVersion: (await api.get("/version")).gitVersion,
        },
        conditions: [{ ...isTrue("Ready"), lastHeartbeatTime: new Date().toISOString() }],
      },
    });
  }
}

/** The Secrets and ConfigMaps without which a kubelet does not start the pod, as `secrets/name`, each with the keys that it must have. */
function neededBy({ volumes = [], initContainers = [], containers }) {
  const variables = [...initContainers, ...containers].flatMap(({ env = [], envFrom = [] }) => [
    ...envFrom,
    ...env.map((each) => each.valueFrom ?? {}),
  ]);
  return [...volumes.flatMap((volume) => volume.projected?.sources ?? volume), ...variables]
    .flatMap((each) => [
      ["secrets", each.secret ?? each.secretRef ?? each.secretKeyRef],
      ["configmaps", each.configMap ?? each.configMapRef ?? each.configMapKeyRef],
    ])
    .filter(([, source]) => source && !source.optional)
    .map(([resource, source]) => ({
      path: `${resource}/${source.secretName ?? source.name}`,
      keys: (source.items ?? [source]).flatMap(({ key }) => key ?? []),
    }));
}

const holds = (object, keys) => object && keys.every((key) => key in { ...object.data, ...object.binaryData });

/** A pod that is not meant to restart succeeds at once, and any other is Ready. */
function statusOf({ restartPolicy, containers }) {
  const hasEnded = restartPolicy !== "Always";
  const startedAt = new Date().toISOString();
  const state = hasEnded ? { terminated: { exitCode: 0, startedAt } } : { running: { startedAt } };
  const ip = `10.245.${(++addresses >> 7) % 256}.${(addresses % 128) + 1}`;
  return {
    phase: hasEnded ? "Succeeded" : "Running",
    podIP: ip,
    podIPs: [{ ip }],
    conditions: ["PodScheduled", "Initialized", ...(hasEnded ? [] : ["ContainersReady", "Ready"])].map(isTrue),
    containerStatuses: containers.map(({ name, image }) => ({ name, image, state, ready: !hasEnded, restartCount: 0 })),
  };
}

function settlePods(api, pods) {
  const settle = async ({ metadata: { namespace, name, uid, deletionTimestamp }, spec, status }) => {
    const home = `/api/v1/namespaces/${namespace}`;
    if (deletionTimestamp) return api.remove(`${home}/pods/${name}`, { gracePeriodSeconds: 0, preconditions: { uid } });
    if (!spec.nodeName || status.phase !== "Pending") return;
    for (const { path, keys } of neededBy(spec)) if (!holds(await api.get(`${home}/${path}`), keys)) return;
    await api.merge(`${home}/pods/${name}/status`, { status: statusOf(spec) });
  };
  return Promise.all([...pods.values()].map(settle));
}

module.exports = { keepNodes, nodeNamed, settlePods };
