// Three teams on the real profile controller, kfam, Kueue and object store. The mesh is stood in for.
// A test changes only its own team, and each `up` sets the others back, so no test needs an `up` to begin.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { labIn, startingPoint } from "../../rig/world";
import { email } from "../../support/curl";
import { core, object } from "../../support/objects";
import { succeed } from "../../support/run";
import { idle, only, RELEASE } from "../../support/upstream";

export const lab = labIn("parts");

/** Of Pipelines, only the store and what gives each profile its key are needed. */
const IDLE = `
  ml-pipeline ml-pipeline-ui ml-pipeline-persistenceagent ml-pipeline-scheduledworkflow ml-pipeline-viewer-crd
  ml-pipeline-visualizationserver metadata-envoy-deployment metadata-grpc-deployment metadata-writer workflow-controller
`.match(/\S+/g)!;
const TEAMS = { ads: { owner: email("zed") }, vision: { owner: email("ada") }, speech: { owner: email("sam") } };
/** `vision` can borrow one CPU from `ads`. Every other team's queue is in no cohort. */
const QUEUES = {
  ads: { cohort: "lab", quotas: { any: { cpu: 2, memory: "4Gi", lendingLimit: { cpu: 1 } } } },
  vision: { cohort: "lab" },
};

/** `changes` has further settings of a team, or a further team, by its name. `null` leaves one out. */
export function stackOf(changes = {}, { admins = ["ops"], ...settings }: any = {}) {
  const names = Object.keys({ ...TEAMS, ...changes }).filter((name) => changes[name] !== null);
  const quota = { "requests.ephemeral-storage": "50Gi" };
  return {
    ...RELEASE,
    crdDescriptions: false,
    components: only({
      ...{ certManager: true, istio: true, gateway: true, dex: true, oauth2Proxy: true, pipelines: true },
      kueue: {
        flavors: [{ name: "any" }],
        cohorts: [{ name: "lab" }],
        priorityClasses: [{ name: "urgent", value: 1000 }],
        clusterQueues: names.map((name) => ({ name, quotas: { any: { cpu: 2, memory: "4Gi" } }, ...QUEUES[name] })),
      },
      profiles: {
        admins: admins.map(email),
        profiles: names.map((name) => ({ name, clusterQueue: name, quota, ...TEAMS[name], ...changes[name] })),
      },
    }),
    patches: idle(...IDLE),
    ...settings,
  };
}

export const installed = startingPoint(async () => {
  await lab.from();
  await lab.up(stackOf());
  return { failedWrites: lab.failedWrites() };
});

export const may = async (user, request, home) =>
  (await lab.tryKubectl(`auth can-i --as=${email(user)} ${request} -n ${home}`)).status === 0;

async function kfam(path, user = "", body?) {
  const { clusterIP } = (await lab.get("service profiles-kfam -n kubeflow")).spec;
  const sending = body ? ["--data", JSON.stringify(body)] : [];
  const args = ["--silent", "--fail", "--noproxy", "*", "--header", `kubeflow-userid: ${email(user)}`, ...sending];
  return (await succeed(lab.inside(["curl", ...args, `http://${clusterIP}:8081/kfam/v1/${path}`]))).stdout;
}

/** As the dashboard lists them. */
const membersOf = async (home) =>
  (JSON.parse(await kfam(`bindings?namespace=${home}`)).bindings ?? [])
    .map(({ user, RoleRef }) => `${user.name.split("@")[0]} ${RoleRef.name}`)
    .sort();

/** kfam answers from a cache, which follows the cluster after a moment. */
export const expectMembers = (home, members) =>
  expect.poll(() => membersOf(home), { timeout: 30_000, interval: 500 }).toEqual(members);

export const addInDashboard = (home, owner, user) =>
  kfam("bindings", owner, {
    ...{ user: { kind: "User", name: email(user) }, referredNamespace: home },
    RoleRef: { kind: "ClusterRole", name: "edit" },
  });

export const meshOf = async (home) =>
  JSON.stringify((await lab.list(`authorizationpolicies -n ${home}`)).map(({ spec }) => spec));

const podOf = (script, cpu, more = {}) => ({
  restartPolicy: "Never",
  terminationGracePeriodSeconds: 1,
  securityContext: { fsGroup: 1000 },
  containers: [
    { name: "main", image: "busybox", command: ["sh", "-c", script], resources: { requests: { cpu } }, ...more },
  ],
});

export const submit = (id, cpu, labels = {}) =>
  lab.apply(
    object("batch/v1", "Job", id, {
      metadata: { labels: { "kueue.x-k8s.io/queue-name": "default", ...labels } },
      spec: { template: { spec: podOf("sleep 3000", cpu) } },
    }),
  );

export const runningIn = async (home) =>
  (await lab.list(`jobs -n ${home}`)).filter(({ spec }) => !spec.suspend).map(({ metadata }) => metadata.name);

export async function volumeOf(home) {
  const { metadata, spec } = await lab.get(`pvc work -n ${home}`);
  const { local } = (await lab.get(`pv ${spec.volumeName}`)).spec;
  const text = readFileSync(join(local.path, "file"), "utf8");
  return { uid: metadata.uid, deletionTimestamp: metadata.deletionTimestamp, text };
}

/** Gives a team a volume with its name in a file, and returns what `volumeOf` must go on finding. */
export async function fillVolume(home) {
  const spec = {
    ...podOf(`echo ${home} > /work/file`, "10m", { volumeMounts: [{ name: "work", mountPath: "/work" }] }),
    volumes: [{ name: "work", persistentVolumeClaim: { claimName: "work" } }],
  };
  const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  await lab.apply([
    core("PersistentVolumeClaim", `${home}/work`, { spec: claim }),
    core("Pod", `${home}/writer`, { spec }),
  ]);
  await lab.kubectl(`wait pod writer -n ${home} --for=jsonpath={.status.phase}=Succeeded --timeout=120s`);
  return { uid: (await volumeOf(home)).uid, deletionTimestamp: undefined, text: `${home}\n` };
}
