// What people and pods try on the platform. Each gives whether it got through, and throws if it got no verdict.
import { randomBytes } from "node:crypto";
import { oneTaskSpec } from "../../../src/components/pipelines/verify-spec";
import { eventually } from "../../rig/lab";
import { curlIn, email, FORWARDED } from "../../support/curl";
import { core, object } from "../../support/objects";
import { fileOf } from "../../support/run";
import { experimentOf } from "../../support/stored";
import {
  answerOf,
  callersOf,
  callMetadata,
  lab,
  METADATA,
  OTHER_TEAM,
  sessionOf,
  storeAs,
  TEAM,
  UNDECLARED,
} from "./platform";

/** The text of `TEAM`'s stored file, and a parameter of its run. */
export const WORD = `word of ${TEAM}`;
export const FILE = `private-artifacts/${TEAM}/kept`;
const NOTEBOOK = `/notebook/${TEAM}/stored`;

const newName = () => `tried-${randomBytes(4).toString("hex")}`;

const sessions = {};
export const asUser = async (name, ...request) => (await (sessions[name] ??= sessionOf(name)))(...request);

/** Whether the answer holds `text`. */
export async function shows(text, request) {
  const page = await request;
  if ([0, 502, 503].includes(page.status)) throw new Error(`The status was ${page.status}: ${page.text}`);
  return page.text.includes(text);
}

/** The pod that has no sidecar, as a run's task has none. */
const taskOf = async (profile) => (await callersOf(profile))[1];

export const fromTask = async (url, profile = OTHER_TEAM) => answerOf(await (await taskOf(profile))(url, "-m4"));

export async function fromServer(workload, url, ...args) {
  const curl = ["curl", "-sm10", "-w %{http_code}", ...args, url];
  return answerOf((await lab.kubectl(["exec", "-n", "kubeflow", workload, "--", ...curl])).trim());
}

export const BY_THE_MESH = "RBAC: access denied";

/** Whether a request reached its server. A network policy gives no answer. */
export async function reaches(request) {
  const { status, text } = await request;
  if (status === 503) throw new Error(`The status was 503: ${text}`);
  return status !== 0 && text !== BY_THE_MESH;
}

const GRPC = `import grpc, sys
target, method, name = sys.argv[1:]
message = bytes([10, len(name)]) + name.encode() if name else b""
try:
    print("served", grpc.insecure_channel(target).unary_unary(method)(message, timeout=20))
except grpc.RpcError as error:
    print(error.code().name)`;

/** Whether a call whose first field is `name` is served, with `text` in its answer. */
async function grpcShows(text, profile, target, method, name = "") {
  const { stdout, output } = await (await taskOf(profile)).exec("python", "-c", GRPC, target, method, name);
  if (!/^(served|PERMISSION_DENIED)/.test(stdout)) throw new Error(output);
  return stdout.startsWith("served") && stdout.includes(text);
}

export const readsParametersInPod = (profile) =>
  grpcShows(WORD, profile, "metadata-grpc-service.kubeflow:8080", `${METADATA}/GetExecutions`);

/** With only a name it records a context, and prints it with its id. Given that context, it writes it again. */
const PUT_CONTEXT = `import grpc, sys
name, *given = sys.argv[1:]
channel = grpc.insecure_channel("metadata-grpc-service.kubeflow:8080")
def field(number, value):
    return bytes([number << 3 | 2, len(value)]) + value
def put(method, value):
    return channel.unary_unary("${METADATA}/" + method)(field(1, value), timeout=20)
try:
    if given:
        put("PutContexts", bytes.fromhex(given[0]))
        print("served")
    else:
        context = bytes([2 << 3]) + put("PutContextType", field(2, b"tried"))[1:] + field(3, name.encode())
        print((put("PutContexts", context) + context).hex())
except grpc.RpcError as error:
    print(error.code().name)`;

/** Whether a profile's pod can write a context that a pod of `TEAM` has just recorded. */
export async function changesMetadata(profile) {
  const name = newName();
  async function printedIn(home, expected: RegExp, ...args) {
    const { stdout, output } = await (await taskOf(home)).exec("python", "-c", PUT_CONTEXT, name, ...args);
    if (!expected.test(stdout.trim())) throw new Error(output);
    return stdout.trim();
  }
  const context = await printedIn(TEAM, /^08[0-9a-f]+$/);
  return (await printedIn(profile, /^(served|NOT_FOUND)$/, context)) === "served";
}

export const metadataShows = (text, name, method) =>
  shows(
    text,
    callMetadata((...request) => asUser(name, ...request), method),
  );

const storedTrial = async () =>
  (await lab.list(`trials -n ${TEAM} -l katib.kubeflow.org/experiment=${experimentOf(TEAM)}`))[0];
const callKatib = (text, profile, verb, trial) =>
  grpcShows(text, profile, "katib-db-manager.kubeflow:6789", `/api.v1.beta1.DBManager/${verb}ObservationLog`, trial);

export const readsMetrics = async (profile) => callKatib("loss", profile, "Get", (await storedTrial()).metadata.name);
export const deletesMetrics = () => callKatib("served", OTHER_TEAM, "Delete", newName());

/** Sends a dry run as a person. Any refusal but the one that `refusal` matches throws. */
async function isAccepted(name, given, refusal) {
  const { status, stderr } = await lab.tryKubectl(`create --as=${email(name)} --dry-run=server -f -`, given);
  if (status !== 0 && !refusal.test(stderr)) throw new Error(stderr);
  return status === 0;
}

export async function takesTrialsName() {
  const { apiVersion, kind, metadata, spec } = await storedTrial();
  return isAccepted("other", object(apiVersion, kind, `${OTHER_TEAM}/${metadata.name}`, { spec }), /is taken/);
}

export function claims(host) {
  const backend = { service: { name: "stored", port: { number: 80 } } };
  const rules = [{ host, http: { paths: [{ path: "/dex/", pathType: "Prefix", backend }] } }];
  const spec = { ingressClassName: "istio", rules };
  const ingress = object("networking.k8s.io/v1", "Ingress", `${OTHER_TEAM}/claim`, { spec });
  return isAccepted("other", ingress, /kubeflow-profile-hosts/);
}

export function seesNodesProcesses() {
  const spec = { hostPID: true, containers: [{ name: "main", image: "busybox" }] };
  return isAccepted("heir", core("Pod", `${UNDECLARED}/on-the-node`, { spec }), /violates PodSecurity/);
}

export async function fromNotebook(url) {
  const notebook = ["exec", "stored-0", "-n", OTHER_TEAM, "-c", "stored", "--"];
  return answerOf(await lab.kubectl([...notebook, "curl", "-sm20", "-w%{http_code}", url]));
}

export async function readsLog() {
  const pods = await lab.list(`pods -n ${TEAM} -l pipeline/runid`);
  const { name, labels } = pods.find(({ metadata }) => metadata.name.startsWith("notes-")).metadata;
  const log = (await lab.kubectl(`logs ${name} -n ${TEAM} -c main`)).trim();
  if (!log) throw new Error(`The pod ${name} has no log.`);
  const url = `http://ml-pipeline.kubeflow:8888/apis/v1alpha1/runs/${labels["pipeline/runid"]}/nodes/${name}/log`;
  return shows(log, fromNotebook(url));
}

export async function addsVersionToShared() {
  const API = "/pipeline/apis/v2beta1/pipelines";
  const { pipelines } = JSON.parse((await asUser("other", `${API}?page_size=100`)).text);
  const { pipeline_id } = pipelines.find(({ display_name }) => display_name === `shared by ${TEAM}`);
  const file = `uploadfile=@${fileOf(oneTaskSpec("planted", "python:3.11"))}`;
  const upload = `${API}/upload_version?name=${newName()}&pipelineid=${pipeline_id}`;
  return shows("pipeline_version_id", asUser("other", upload, "-F", file));
}

/** Whether a Workflow of `other` gets a semaphore whose ConfigMap is in `home`. Argo remembers a semaphore, so each try has a new one. */
export async function takesSemaphore(home) {
  const name = newName();
  const limits = core("ConfigMap", `${home}/${name}`, { data: { limit: "1" } });
  const synchronization = { semaphores: [{ namespace: home, configMapKeyRef: { name, key: "limit" } }] };
  const spec = { entrypoint: "wait", templates: [{ name: "wait", suspend: {} }], synchronization };
  const workflow = object("argoproj.io/v1alpha1", "Workflow", `${OTHER_TEAM}/${name}`, { spec });
  try {
    await lab.apply([limits]);
    const { status, stderr } = await lab.tryKubectl(`create --as=${email("other")} -f -`, workflow);
    if (stderr.includes("is outside the profile")) return false;
    if (status !== 0) throw new Error(stderr);
    const held = async () => (await lab.get(`workflow ${name} -n ${OTHER_TEAM}`)).status?.synchronization;
    return JSON.stringify(await eventually("Argo's verdict", held, 40)).includes(`${home}/ConfigMap/${name}`);
  } finally {
    await lab.kubectl("delete --ignore-not-found --wait=false -f -", [workflow, limits]);
  }
}

export async function addsModelInWebApp(name) {
  const models = `/model-registry/api/v1/model_registry/model-registry-service/registered_models?namespace=${TEAM}`;
  const { status, text } = await asUser(name, models, "--json", JSON.stringify({ data: { name: newName() } }));
  if (status === 403 && text.includes("Only the owner and the editors")) return false;
  if (![200, 201].includes(status)) throw new Error(`The status was ${status}: ${text}`);
  return true;
}

export const downloads = (name, home) =>
  shows(WORD, asUser(name, `/pipeline/artifacts/minio/mlpipeline/${FILE}?namespace=${home}`));

export async function writesToStore(key) {
  const { status, text } = await (await storeAs(OTHER_TEAM))(key, "-XPUT", "--data", "written");
  if (![200, 403].includes(status)) throw new Error(`The status was ${status}: ${text}`);
  return status === 200;
}

/** `other`, who owns a profile already, asks the dashboard for one that this person is to own. */
export async function registersFor(owner) {
  const namespace = newName();
  await shows(
    "",
    asUser("other", "/api/workgroup/create", "--json", JSON.stringify({ namespace, user: email(owner) })),
  );
  return (await lab.kubectl(`delete profile ${namespace} --ignore-not-found`)).includes("deleted");
}

let terminal;
/** A terminal opens with a GET, which is why a viewer is refused by port and not by method. */
export async function opensTerminal(name) {
  const xsrf = ["--cookie", "_xsrf=a", "-H", "X-XSRFToken: a"];
  terminal ??= JSON.parse((await asUser("user", `${NOTEBOOK}/api/terminals`, "-XPOST", ...xsrf)).text).name;
  const headers = [
    ...["Connection: Upgrade", "Upgrade: websocket"],
    ...["Sec-WebSocket-Version: 13", `Sec-WebSocket-Key: ${btoa("sixteen letters.")}`],
  ].flatMap((header) => ["-H", header]);
  const { status } = await asUser(name, `${NOTEBOOK}/terminals/websocket/${terminal}`, ...headers, "--max-time", "3");
  if (![101, 403].includes(status)) throw new Error(`The status was ${status}.`);
  return status === 101;
}

export async function entersWithTokenFor(audience) {
  const token = (await lab.kubectl(`create token default-editor -n ${OTHER_TEAM} --audience ${audience}`)).trim();
  const { send } = await curlIn(lab);
  return shows("hasAuth", send(`${FORWARDED}/api/workgroup/exists`, "-H", `Authorization: Bearer ${token}`));
}

/** Whether a profile's pod reaches a server that `TEAM` runs with no sidecar. */
export async function reachesTask(profile) {
  // A second start finds the port taken, and ends.
  await (await taskOf(TEAM)).exec("sh", "-c", "httpd -p 8000 -h /tmp >/dev/null 2>&1");
  return reaches(fromTask(`http://${(await lab.get(`pod bare -n ${TEAM}`)).status.podIP}:8000`, profile));
}
