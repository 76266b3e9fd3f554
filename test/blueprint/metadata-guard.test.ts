// Runs the rendered guard in front of ml-metadata's own store. The world `platform` runs it in a real mesh.
import { once } from "node:events";
import { connect } from "node:http2";
import { buffer } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { identity, metadataOnLoopback, recordRun, strictly, text, WEB_PROXY, WRITER } from "../support/metadata";
import { folderOf, succeed } from "../support/run";
import { HAS_UPSTREAM } from "../support/upstream";

const ids = (nodes: any[] = []) => nodes.map(({ id }) => id).sort();

describe.skipIf(!HAS_UPSTREAM)("the guard of the metadata server", () => {
  let world, vision, ads, ours, theirs;
  beforeAll(async () => {
    world = await metadataOnLoopback();
    await world.startGuard();
    [vision, ads] = [world.from("10.0.0.4"), world.from(identity("ads/default-editor"))];
    ours = await recordRun(vision, "vision", "run-1");
    // A team may write any namespace into its run.
    theirs = await recordRun(ads, "vision", "run-2");
  }, 600_000);
  afterAll(() => world?.stop());

  const readsOf = (run): [string, object][] => [
    ["GetContextsByID", { contextIds: [run.context.id, run.parent.id] }],
    ["GetExecutionsByID", { executionIds: [run.dag.id] }],
    ["GetArtifactsByID", { artifactIds: [run.output], populateArtifactTypes: true }],
    ["GetContextByTypeAndName", { typeName: "system.PipelineRun", contextName: run.context.name }],
    ["GetArtifactsByURI", { uris: [`minio://mlpipeline/private-artifacts/vision/${run.context.name}`] }],
    ["GetEventsByExecutionIDs", { executionIds: [run.task.id] }],
    ["GetEventsByArtifactIDs", { artifactIds: [run.output] }],
    ["GetContextsByExecution", { executionId: run.task.id }],
    ["GetContextsByArtifact", { artifactId: run.output }],
    ["GetParentContextsByContext", { contextId: run.context.id }],
    ["GetChildrenContextsByContext", { contextId: run.parent.id }],
    ["GetArtifactsByContext", { contextId: run.context.id }],
    ["GetExecutionsByContext", { contextId: run.parent.id, options: { filterQuery: "id > 0" } }],
    ["GetExecutions", { options: { filterQuery: `contexts_a.name = '${run.context.name}' OR id = ${run.dag.id}` } }],
    ["GetContextsByType", { typeName: "system.PipelineRun", options: { filterQuery: `id = ${run.context.id}` } }],
    ["GetArtifacts", { options: { filterQuery: `type_id = ${run.datasetType} AND id IN (${run.output})` } }],
  ];

  test("a profile's pods and members read its run in every way, and another's find nothing", async () => {
    for (const [method, body] of readsOf(ours)) {
      const own = await strictly(vision)(method, body);
      expect(own, method).not.toEqual({});
      for (const name of ["ada", "admin", "root"]) expect(await world.user(name)(method, body), method).toEqual(own);
      for (const stranger of [ads, world.user("bo"), world.user("guest")])
        expect(await stranger(method, body), method).toEqual({});
    }
    for (const [method, body] of readsOf(theirs)) expect(await vision(method, body), method).toEqual({});
  });

  test("two teams' pipelines of one name, and their imports of one file, are apart", () => {
    expect(ours.parent).toMatchObject({ name: "train", typeId: theirs.parent.typeId });
    expect(ours.parent.id).not.toBe(theirs.parent.id);
    expect(ours.imported).not.toBe(theirs.imported);
  });

  test("a team's next run finds its pipeline and its import", async () => {
    const [first, next] = [await recordRun(ads, "ads", "a", "again"), await recordRun(ads, "ads", "b", "again")];
    expect([next.parent.id, next.imported]).toEqual([first.parent.id, first.imported]);
  });

  test("no answer shows the guard's marks", async () => {
    const methods = ["GetContexts", "GetExecutions", "GetArtifacts", "GetContextTypes", "GetExecutionTypes"];
    for (const method of methods)
      expect(JSON.stringify(await strictly(vision)(method))).not.toMatch(/kubeflow.profile/);
  });

  test("pages are full, and hold each of the caller's nodes once", async () => {
    const typeIds = await Promise.all(
      [vision, ads].map(async (call) => (await call("PutArtifactType", { artifactType: { name: "Paged" } })).typeId),
    );
    const own: string[] = [];
    for (let round = 0; round < 7; round++) {
      own.push(...(await vision("PutArtifacts", { artifacts: [{ typeId: typeIds[0] }] })).artifactIds);
      await ads("PutArtifacts", { artifacts: Array(4).fill({ typeId: typeIds[1] }) });
    }
    const pages: string[][] = [];
    for (let nextPageToken = ""; nextPageToken !== undefined;) {
      const options = { maxResultSize: 3, nextPageToken, orderByField: { field: "ID", isAsc: true } };
      const page = await strictly(world.user("ada"))("GetArtifactsByType", { typeName: "Paged", options });
      pages.push(page.artifacts.map(({ id }) => id));
      ({ nextPageToken } = page);
    }
    expect(pages).toEqual([own.slice(0, 3), own.slice(3, 6), own.slice(6)]);
  });

  test("lineage stays inside the profile", async () => {
    const from = (id) => ({
      lineageSubgraphQueryOptions: { startingArtifacts: { filterQuery: `id = ${id}` }, maxNumHops: 5 },
    });
    const { lineageSubgraph: graph } = await strictly(vision)("GetLineageSubgraph", from(ours.output));
    expect(ids(graph.artifacts)).toEqual([ours.imported, ours.output].sort());
    expect(ids(graph.executions)).toEqual(ids([ours.importer, ours.task]));
    expect(graph.events).toHaveLength(3);
    expect(JSON.stringify(graph)).not.toMatch(/kubeflow.profile/);
    expect(await ads("GetLineageSubgraph", from(ours.output))).toEqual(await ads("GetLineageSubgraph", from(99999)));
  });

  test("a write that names another's node fails as if there were none, and changes nothing", async () => {
    const everything = () => Promise.all(readsOf(ours).map(([method, body]) => world.unguarded(method, body)));
    const before = await everything();
    const [execution, artifact] = [{ typeId: theirs.task.typeId }, { typeId: theirs.datasetType }];
    const event = { type: "INPUT", artifactId: ours.output };
    const writes: [string, object][] = [
      ["PutArtifacts", { artifacts: [artifact, { ...artifact, id: ours.output, uri: "changed" }] }],
      ["PutExecutions", { executions: [{ ...ours.task, lastKnownState: "FAILED" }] }],
      ["PutContexts", { contexts: [{ ...ours.parent, name: "changed" }] }],
      ["PutExecution", { execution: ours.task }],
      ["PutExecution", { execution, contexts: [ours.context] }],
      ["PutExecution", { execution, artifactEventPairs: [{ event }] }],
      ["PutExecution", { execution, artifactEventPairs: [{ artifact: { ...artifact, id: ours.output } }] }],
      ["PutEvents", { events: [{ ...event, executionId: theirs.task.id }] }],
      ["PutEvents", { events: [{ ...event, executionId: ours.dag.id, artifactId: theirs.output }] }],
      ["PutLineageSubgraph", { executions: [execution], eventEdges: [{ executionIndex: 0, event }] }],
      ["PutLineageSubgraph", { contexts: [ours.context] }],
      ["PutParentContexts", { parentContexts: [{ childId: theirs.context.id, parentId: ours.parent.id }] }],
      ["PutParentContexts", { parentContexts: [{ childId: ours.context.id, parentId: theirs.parent.id }] }],
      ["PutAttributionsAndAssociations", { attributions: [{ artifactId: ours.output, contextId: theirs.context.id }] }],
      [
        "PutAttributionsAndAssociations",
        { associations: [{ executionId: theirs.dag.id, contextId: ours.context.id }] },
      ],
      ["PutArtifacts", { artifacts: [{ ...artifact, id: 99999 }] }],
    ];
    for (const [method, body] of writes)
      expect(await ads(method, body), JSON.stringify(body)).toEqual({
        error: "NOT_FOUND",
        message: expect.stringMatching(/^The profile ads has no \w+ \d+\.$/),
      });
    expect(await everything()).toEqual(before);
  });

  test("no property that a caller writes or drops changes a node's profile", async () => {
    const forged = { typeId: theirs.datasetType, customProperties: { kubeflow_profile: text("vision") } };
    const [id] = (await ads("PutArtifacts", { artifacts: [forged] })).artifactIds;
    for (const updateMask of [undefined, "customProperties", "customProperties.kubeflowProfile"])
      for (const artifact of [forged, { typeId: forged.typeId }]) {
        await strictly(ads)("PutArtifacts", { artifacts: [{ ...artifact, id }], updateMask });
        const [stored] = (await world.unguarded("GetArtifactsByID", { artifactIds: [id] })).artifacts;
        expect(stored.customProperties).toEqual({ kubeflow_profile: text("ads") });
      }
  });

  test("a property that a type declares does not give a node to another profile", async () => {
    const declaring = (name) => ({ artifactType: { name: "Planted", properties: { [name]: "STRING" } } });
    for (const name of ["kubeflow_profile", "Kubeflów_Profile ", "kubeflow_profile_changed"])
      expect.soft((await ads("PutArtifactType", declaring(name))).error, name).toBe("INVALID_ARGUMENT");
    // This is what an update of such a property does, under any name that the database takes for the same.
    const { typeId } = await strictly(ads)("PutArtifactType", { artifactType: { name: "Moved" } });
    const { artifactIds } = await strictly(ads)("PutArtifacts", { artifacts: [{ typeId, uri: "moved" }] });
    const [stored] = (await world.unguarded("GetArtifactsByID", { artifactIds })).artifacts;
    const customProperties = { kubeflow_profile: text("vision") };
    await strictly(world.unguarded)("PutArtifacts", { artifacts: [{ ...stored, customProperties }] });
    expect(await vision("GetArtifactsByID", { artifactIds })).toEqual({});
    expect(ids((await strictly(vision)("GetArtifacts")).artifacts)).not.toContain(stored.id);
  });

  test("each team has its own types, names and external ids", async () => {
    const made: string[] = [];
    for (const [call, size] of [
      [vision, "INT"],
      [ads, "STRING"],
    ]) {
      const artifactType = { name: "Model", version: "v1", properties: { size } };
      const { typeId } = await strictly(call)("PutArtifactType", { artifactType });
      const artifact = { typeId, name: "best", externalId: "x" };
      const options = { reuseArtifactIfAlreadyExistByExternalId: true };
      const [id] = (await strictly(call)("PutLineageSubgraph", { artifacts: [artifact], options })).artifactIds;
      made.push(id);
      const [typeName, typeVersion] = ["Model", "v1"];
      expect(await call("GetArtifactType", { typeName, typeVersion })).toEqual({
        artifactType: { ...artifactType, id: typeId },
      });
      const found = [
        (await call("GetArtifactByTypeAndName", { typeName, typeVersion, artifactName: "best" })).artifact,
        ...(await call("GetArtifactsByExternalIds", { externalIds: ["x"] })).artifacts,
        ...(await call("GetArtifacts", { options: { filterQuery: "external_id = 'x'" } })).artifacts,
      ];
      expect(found).toEqual(Array(3).fill(expect.objectContaining({ ...artifact, id })));
      expect((await call("PutArtifacts", { artifacts: [{ typeId, name: "best" }] })).error).toBe("ALREADY_EXISTS");
    }
    expect(made[0]).not.toBe(made[1]);
    const marked = { externalIds: ["kubeflow-profile:vision:x"] };
    expect((await ads("GetArtifactsByExternalIds", marked)).error).toBe("NOT_FOUND");
  });

  test("a team neither sees nor breaks another's types", async () => {
    const { typeId } = await vision("PutExecutionType", { executionType: { name: "components.Merger plan" } });
    expect(JSON.stringify(await world.user("ada")("GetExecutionTypes"))).toContain("Merger");
    expect(JSON.stringify(await ads("GetExecutionTypes"))).not.toContain("Merger");
    expect(await ads("GetExecutionTypesByID", { typeIds: [typeId, Number(typeId) - 1] })).toEqual({});
    expect((await ads("GetExecutionType", { typeName: "components.Merger plan" })).error).toBe("NOT_FOUND");
    expect((await ads("PutExecutions", { executions: [{ typeId }] })).error).toBe("NOT_FOUND");
    const executionType = { name: "system.DAGExecution", properties: { more: "INT" } };
    const version = "kubeflow-profile:vision:";
    expect((await ads("PutExecutionType", { executionType: { ...executionType, version } })).error).toBe(
      "INVALID_ARGUMENT",
    );
    await strictly(ads)("PutTypes", { executionTypes: [executionType], canAddFields: true });
    await strictly(vision)("PutExecutionType", { executionType: { name: executionType.name } });
  });

  test.each([
    "id > 0) OR (id > 0",
    "(id > 0",
    "id > 0 -- ",
    "id > 0 /* */",
    "id > 0 # ",
    'custom_properties.`a" OR "`.int_value = 1',
    "uri = '''a'b'''",
    "uri = r'a'",
    "uri = 'a\\'",
    "uri = 'a",
    "LENGTH(uri) > 1",
    "id IN (SELECT 1)",
  ])("the filter %s is refused by the guard", async (filterQuery) => {
    const lineageSubgraphQueryOptions = { startingArtifacts: { filterQuery } };
    const answers = [
      await ads("GetArtifacts", { options: { filterQuery } }),
      await ads("GetArtifactsByContext", { contextId: theirs.context.id, options: { filterQuery } }),
      await ads("GetLineageSubgraph", { lineageSubgraphQueryOptions }),
    ];
    for (const answer of answers) expect(answer.message).toMatch(/^`filter_query` has /);
  });

  test.each([
    `custom_properties.parent_dag_id.int_value >= -1 AND NOT(id IS NULL)`,
    `last_known_state = RUNNING AND type LIKE "system.%" AND (name IS NULL OR name != "it's (")`,
    "custom_properties.`namespace`.string_value IN ('vision', 'type_id = 1')",
  ])("the filter %s works", async (filterQuery) =>
    expect(ids((await strictly(vision)("GetExecutions", { options: { filterQuery } })).executions)).toContain(
      ours.task.id,
    ),
  );

  test.each([
    ["a suspended profile's pod", identity("paused/default-editor"), {}, "PERMISSION_DENIED"],
    ["a pod outside all profiles", "10.0.0.7", {}, "PERMISSION_DENIED"],
    ["an address that no pod has", "10.0.0.9", {}, "PERMISSION_DENIED"],
    ["a caller whom the sidecar has not named", "", {}, "PERMISSION_DENIED"],
    ["the web proxy with no user", WEB_PROXY, {}, "UNAUTHENTICATED"],
    ["another pod of the platform", identity("kubeflow/default"), { "kubeflow-userid": "ada" }, "PERMISSION_DENIED"],
  ])("%s is refused", async (_, peer, headers, error) =>
    expect((await world.from(peer, headers)("GetContexts")).error).toBe(error),
  );

  test("a pod cannot speak for a user or a profile, and the writer has only the profile that it names", async () => {
    const body = { executionIds: [ours.dag.id] };
    const claims = { "kubeflow-userid": "ada", "kubeflow-profile": "vision" };
    expect(await world.from("10.0.0.5", claims)("GetExecutionsByID", body)).toEqual({});
    expect(await world.from(WRITER)("GetExecutionsByID", body)).toEqual({});
    expect(await world.from(WRITER, { "kubeflow-profile": "ads" })("GetExecutionsByID", body)).toEqual({});
    expect(await world.from(WRITER, claims)("GetExecutionsByID", body)).toEqual({ executions: [ours.dag] });
  });

  test("the writer's wrapper acts as each pod's profile, and gets past a pod on which the writer fails", async () => {
    // This stands for upstream's writer, which test/cluster/platform/metadata.test.ts runs.
    const WRITER_FOLDER = folderOf({
      "metadata_helpers.py": "def get_context_by_name(store, name): return store(name)",
      "metadata_writer.py": `import grpc, kubernetes, lru, sys
from metadata_helpers import *
seen, ask = lru.LRU(9), grpc.insecure_channel("guard").unary_unary("/any")
for _ in range(2):
    try:
        for event in kubernetes.watch.Watch().stream():
            pod = event["object"].metadata
            print(pod.uid, int(pod.name) in seen, get_context_by_name(ask, b"same").decode())
            seen[int(pod.name)] = None
    except ValueError:
        print("failed")`,
    });
    const script = `import concurrent.futures, grpc, kubernetes
from kubernetes.client import V1ObjectMeta, V1Pod
server = grpc.server(concurrent.futures.ThreadPoolExecutor(1))
echo = grpc.unary_unary_rpc_method_handler(lambda _, context: dict(context.invocation_metadata())["kubeflow-profile"].encode())
server.add_generic_rpc_handlers([type("All", (grpc.GenericRpcHandler,), {"service": lambda *_: echo})()])
channel = grpc.insecure_channel(f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}")
server.start()
pods = [("a", "vision", "1"), ("bad", "ads", "x"), ("c", "ads", "1")]
grpc.insecure_channel = lambda _: channel
kubernetes.watch.Watch.stream = lambda _: ({"object": V1Pod(metadata=V1ObjectMeta(uid=u, namespace=s, name=n))} for u, s, n in pods)
import mlmd_writer
mlmd_writer.main()`;
    const { stdout } = await succeed(world.start(["-c", script], { WRITER_FOLDER }));
    expect(stdout.trim().split("\n")).toEqual(["a False vision", "failed", "a True vision", "c False ads"]);
  });

  test("only a connection from the sidecar is believed about its peer", async () => {
    const script = `import mlmd_guard, types
for peer in "ipv4:127.0.0.6:1", "ipv4:10.0.0.5:1", "ipv6:%5B::ffff:10.0.0.5%5D:1":
    print(mlmd_guard.peer_of(types.SimpleNamespace(peer=lambda: peer), {"kubeflow-peer": "claimed"}))`;
    expect((await succeed(world.start(["-c", script]))).stdout).toBe("claimed\n10.0.0.5\n10.0.0.5\n");
  });

  test("users write nothing, and a method that is not listed is not served", async () => {
    expect((await world.user("ada")("PutExecution", { execution: ours.task })).error).toBe("PERMISSION_DENIED");
    expect((await world.user("ada")("PutArtifacts")).error).toBe("PERMISSION_DENIED");
    expect(await vision("GetLineageGraph")).toEqual({ error: "UNIMPLEMENTED", message: "Method not found!" });
  });

  test("a member whose name is not ASCII reads", async () => {
    const session = connect(`http://127.0.0.1:${world.ports.guard}`);
    const request = session.request({
      ":method": "POST",
      ":path": "/ml_metadata.MetadataStoreService/GetContexts",
      "content-type": "application/grpc",
      te: "trailers",
      "kubeflow-peer": WEB_PROXY,
      "kubeflow-userid": Buffer.from("josé").toString("latin1"),
    });
    await once(request.end(Buffer.alloc(5)), "response");
    expect(String(await buffer(request).finally(() => session.close()))).toContain("run-1");
  });

  test("a notebook's client works", async () => {
    const script = `import grpc, sys, ml_metadata
from ml_metadata.proto import metadata_store_pb2 as pb
class AsPod(grpc.UnaryUnaryClientInterceptor):
    def intercept_unary_unary(self, proceed, details, request):
        return proceed(details._replace(metadata=[("kubeflow-peer", "10.0.0.4")]), request)
plain = grpc.insecure_channel
grpc.insecure_channel = lambda *args, **more: grpc.intercept_channel(plain(*args, **more), AsPod())
store = ml_metadata.MetadataStore(pb.MetadataStoreClientConfig(host="127.0.0.1", port=int(sys.argv[1])))
kind = store.put_context_type(pb.ContextType(name="Study", properties={"note": pb.STRING}))
step = store.put_execution_type(pb.ExecutionType(name="Step", base_type=pb.ExecutionType.TRAIN))
for _ in range(2):
    study = pb.Context(type_id=kind, name="first", properties={"note": pb.Value(string_value="mine")})
    _, _, [at] = store.put_execution(pb.Execution(type_id=step), [], [study], reuse_context_if_already_exist=True)
[study] = store.get_contexts_by_type("Study")
print(study.type_id == kind, study.properties["note"].string_value, len(store.get_executions_by_context(at)))`;
    const { stdout } = await succeed(world.start(["-c", script, world.ports.guard]));
    expect(stdout).toBe("True mine 2\n");
  });

  test("while the API server is down, a known caller goes on and a new one is not let in", async () => {
    world.cluster.isDown = true;
    expect((await vision("GetExecutionsByID", { executionIds: [ours.dag.id] })).executions).toHaveLength(1);
    expect((await world.user("somebody new")("GetContexts")).error).toBe("UNAVAILABLE");
    world.cluster.isDown = false;
  });
});
