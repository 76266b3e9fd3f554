// The rendered guard on loopback, between ml-metadata's own store and an API server of the test's own.
import { once } from "node:events";
import { createServer } from "node:https";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { privateCa } from "../certificates";
import { eventually } from "../../rig/lab";
import { platform } from "../platform";
import { pythonWith } from "../python";
import { folderOf, freePort, run } from "../run";
import { only } from "../upstream";

export const identity = (account) => `spiffe://cluster.local/ns/${account.replace("/", "/sa/")}`;
export const WEB_PROXY = identity("kubeflow/kubeflow-metadata-envoy");
export const WRITER = identity("kubeflow/kubeflow-pipelines-metadata-writer");

/** What the API server holds. A test may change it. */
function newCluster() {
  return {
    profiles: ["vision", "ads", "paused"],
    pods: { "10.0.0.4": "vision", "10.0.0.5": "ads", "10.0.0.7": "monitoring" },
    readers: { ada: ["vision"], bo: ["ads"], admin: ["vision", "ads", "paused"], josé: ["vision"], root: [""] },
    /** These have a role there that does not let them read runs. */
    bound: { ada: ["ads"] },
    workflows: [] as object[],
    /** By namespace, the runs that Pipelines' API server lists, one on each page. */
    runs: {} as Record<string, object[]>,
    isDown: false,
  };
}

async function answer(cluster, message) {
  const { pathname, searchParams } = new URL(message.url, "https://any");
  const [collection, name] = pathname.split("/").slice(pathname.startsWith("/apis") ? 4 : 3);
  const selected = searchParams.get("fieldSelector")?.split("=")[1];
  if (pathname === "/apis/v2beta1/runs") {
    const [runs = [], at] = [cluster.runs[searchParams.get("namespace")!], Number(searchParams.get("page_token"))];
    return { runs: runs.slice(at, at + 1), next_page_token: runs[at + 1] && String(at + 1) };
  }
  if (collection === "subjectaccessreviews") {
    const { user, resourceAttributes: action } = ((await json(message)) as any).spec;
    const isRuns = `${action.verb} ${action.resource}.${action.group}` === "get runs.pipelines.kubeflow.org";
    return { status: { allowed: isRuns && ["", action.namespace].some((at) => cluster.readers[user]?.includes(at)) } };
  }
  if (name) {
    const labels = cluster.profiles.includes(name) ? { "app.kubernetes.io/part-of": "kubeflow-profile" } : {};
    return { metadata: { labels, annotations: { owner: name === "paused" ? "system:nobody" : "somebody" } } };
  }
  const bindingsOf = (users) =>
    Object.entries<string[]>(users).flatMap(([name, namespaces]) =>
      namespaces.filter(Boolean).map((namespace) => ({ metadata: { namespace }, subjects: [{ kind: "User", name }] })),
    );
  const pod = { spec: { serviceAccountName: "default-editor" }, status: { phase: "Running" } };
  const items = {
    namespaces: cluster.profiles.map((name) => ({ metadata: { name } })),
    rolebindings: [...bindingsOf(cluster.readers), ...bindingsOf(cluster.bound)],
    workflows: cluster.workflows.filter(({ metadata }) => metadata.name === selected),
    pods: cluster.pods[selected!] ? [{ ...pod, metadata: { namespace: cluster.pods[selected!] } }] : [],
  };
  return { items: items[collection] };
}

/** Starts the store. `startGuard` puts the guard in front of whatever has been written by then. */
export async function metadataOnLoopback() {
  const python = await pythonWith("metadata", "ml-metadata==1.17.0", "kubernetes==31.0.0", "lru-dict==1.3.0");
  const { get, pod } = platform({
    components: only({ certManager: true, istio: true, gateway: true, pipelines: true }),
  });
  const [cluster, ca] = [newCluster(), privateCa("a/b", "localhost")];
  const { "tls.crt": cert, "tls.key": key } = ca.secret.stringData;
  const api = createServer({ cert, key }, async (message, response) =>
    response.writeHead(cluster.isDown ? 503 : 200).end(JSON.stringify(await answer(cluster, message))),
  ).listen(0, "127.0.0.1");
  await once(api, "listening");
  const ports = { guard: await freePort(), store: await freePort(), bridge: await freePort() };
  const cwd = folderOf({ ...get("ConfigMap/kubeflow/kubeflow-metadata-guard").data, "ca.crt": ca.pem, token: "t" });
  const { env: variables } = pod("kubeflow/metadata-grpc-deployment").containers.find(({ name }) => name === "guard");
  const settings = JSON.parse(variables.find(({ name }) => name === "SETTINGS").value);
  const { port } = api.address() as any;
  settings.pipelines = { url: `https://localhost:${port}`, token: "token" };
  const started: any[] = [];
  const start = (args, more = {}, own = {}) => {
    const env = {
      SETTINGS: JSON.stringify({ ...settings, ports, bind: "127.0.0.1", patienceSeconds: 1, ...own }),
      ACCOUNT_FOLDER: cwd,
      KUBERNETES_SERVICE_HOST: "localhost",
      KUBERNETES_SERVICE_PORT: String(port),
      SSL_CERT_FILE: ca.file,
      no_proxy: "localhost,127.0.0.1",
      ...more,
    };
    started.push(run([python, "-u", ...args], { cwd, env }));
    return started.at(-1);
  };
  const bridge = `http://127.0.0.1:${ports.bridge}`;
  start([join(__dirname, "store.py"), ports.store, ports.bridge]);
  await eventually("the store", () => fetch(bridge).catch(() => undefined));

  const client =
    (port, headers = {}) =>
    async (method, body = {}): Promise<any> =>
      (await fetch(bridge, { method: "POST", body: JSON.stringify([port, method, body, headers]) })).json();
  const from = (peer, headers = {}) => client(ports.guard, { "kubeflow-peer": peer, ...headers });
  return {
    cluster,
    ports,
    start,
    from,
    unguarded: client(ports.store),
    user: (name) => from(WEB_PROXY, { "kubeflow-userid": name }),
    async startGuard(own = {}) {
      const guard = start(["mlmd_guard.py"], {}, own);
      await Promise.race([from(WRITER)("GetContextTypes"), guard.then(({ output }) => Promise.reject(Error(output)))]);
      return { child: guard.child, text: guard.text, ended: guard };
    },
    stop() {
      for (const { child } of started) child.kill("SIGKILL");
      api.close();
    },
  };
}

export const text = (stringValue) => ({ stringValue });

/** Fails on an error. */
export const strictly = (call) => async (method, body?) => {
  const response = await call(method, body);
  if (response.error) throw new Error(`${method}: ${response.error}: ${response.message}`);
  return response;
};

/** Records a run of one task that imports a file and writes another, by the calls that Pipelines' programs make. */
export async function recordRun(loose, namespace, name, pipeline = "train") {
  const call = strictly(loose);
  const contextOf = async (typeName, contextName, customProperties = {}) => {
    const find = async () => (await call("GetContextByTypeAndName", { typeName, contextName })).context;
    if (await find()) return find();
    const known = (await loose("GetContextType", { typeName })).contextType?.id;
    const typeId = known ?? (await call("PutContextType", { contextType: { name: typeName } })).typeId;
    await call("PutContexts", { contexts: [{ typeId, name: contextName, customProperties }] });
    return find();
  };
  const parent = await contextOf("system.Pipeline", pipeline);
  const context = await contextOf("system.PipelineRun", name, { namespace: text(namespace) });
  await call("PutParentContexts", { parentContexts: [{ childId: context.id, parentId: parent.id }] });
  const contexts = [parent, context];
  const execute = async (type, customProperties, artifactEventPairs: object[] = []) => {
    const { typeId } = await call("PutExecutionType", { executionType: { name: type } });
    const execution = { typeId, lastKnownState: "RUNNING", customProperties };
    const { executionId } = await call("PutExecution", { execution, contexts, artifactEventPairs });
    return (await call("GetExecutionsByID", { executionIds: [executionId] })).executions[0];
  };
  const dag = await execute("system.DAGExecution", { token: text(`secret of ${namespace}`) });
  const inDag = { parent_dag_id: { intValue: dag.id } };
  const { typeId } = await call("PutArtifactType", { artifactType: { name: "system.Dataset" } });
  const artifactAt = async (uri) =>
    (await call("GetArtifactsByURI", { uris: [uri] })).artifacts?.[0].id ??
    (await call("PutArtifacts", { artifacts: [{ typeId, uri }] })).artifactIds[0];
  const imported = await artifactAt(`gs://public/${pipeline}.csv`);
  const output = await artifactAt(`minio://mlpipeline/private-artifacts/${namespace}/${name}`);
  const event = (type, artifactId) => ({ event: { type, artifactId, path: { steps: [{ key: "data" }] } } });
  const importer = await execute("system.ImporterExecution", inDag, [event("OUTPUT", imported)]);
  const task = await execute("system.ContainerExecution", { ...inDag, namespace: text(namespace) }, [
    event("INPUT", imported),
    event("OUTPUT", output),
  ]);
  return { parent, context, dag, importer, task, imported, output, datasetType: typeId };
}
