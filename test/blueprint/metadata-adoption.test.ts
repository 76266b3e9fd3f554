// What was written before there was a guard stays with its team.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { eventually } from "../rig/lab";
import { metadataOnLoopback, recordRun, strictly, text } from "../support/metadata";
import { succeed } from "../support/run";
import { HAS_UPSTREAM } from "../support/upstream";

const ids = (nodes: any[] = []) => nodes.map(({ id }) => id).sort();

describe.skipIf(!HAS_UPSTREAM)("metadata from before the guard", () => {
  let world, old, vision, ads, ours, theirs, guard;
  const others: Record<string, any> = {};

  /** A context with one execution, as metadata-writer and notebooks make them. */
  async function record(type, name, uri?) {
    const { typeId } = await old("PutContextType", { contextType: { name: type } });
    const execution = await old("PutExecutionType", { executionType: { name: `components.${name}` } });
    const artifactEventPairs = uri && [{ artifact: { typeId: ours.datasetType, uri }, event: { type: "OUTPUT" } }];
    const contexts = [{ typeId, name, externalId: name }];
    others[name] = await old("PutExecution", { execution, contexts, artifactEventPairs });
  }
  const namesOf = async (call) => ((await strictly(call)("GetContexts")).contexts ?? []).map(({ name }) => name).sort();

  beforeAll(async () => {
    world = await metadataOnLoopback();
    old = strictly(world.unguarded);
    [vision, ads] = [world.from("10.0.0.4"), world.from("10.0.0.5")];
    // The guard's first sweep finds an empty store, so until it starts again it adopts only what is asked for.
    guard = await world.startGuard({ sweepSeconds: 3600 });
    ours = await recordRun(world.unguarded, "vision", "run-1");
    theirs = await recordRun(world.unguarded, "ads", "run-2");
    await recordRun(world.unguarded, "ads", "unvisited");
    await record("KfpRun", "by-folder", "minio://mlpipeline/private-artifacts/ads/by-folder/main.log");
    await record("KfpRun", "by-workflow");
    await record("KfpRun", "by-run");
    await record("KfpRun", "claimed-later");
    await record("Study", "unknown");
    const run = (display_name, year) => ({
      created_at: `${year}-01-01T00:00:00Z`,
      run_details: { task_details: [{ display_name }] },
    });
    world.cluster.runs = { vision: [run("claimed-later", 2999), run("by-run", 2020)], ads: [run("by-run", 2999)] };
    world.cluster.workflows = [
      { metadata: { name: "by-workflow", namespace: "vision", creationTimestamp: "2020-01-01T00:00:00Z" } },
      { metadata: { name: "claimed-later", namespace: "ads", creationTimestamp: "2999-01-01T00:00:00Z" } },
    ];
  }, 600_000);
  afterAll(() => world?.stop());

  test("the two teams had one pipeline and one import", () =>
    expect([ours.parent.id, ours.imported]).toEqual([theirs.parent.id, theirs.imported]));

  test("a run's page is whole at once, with its ids, types and times, and only for its team", async () => {
    const ada = strictly(world.user("ada"));
    const byName = { typeName: "system.PipelineRun", contextName: "run-1" };
    expect(await world.user("bo")("GetContextByTypeAndName", byName)).toEqual({});
    expect(await ada("GetContextByTypeAndName", byName)).toEqual({ context: ours.context });
    const contextId = ours.context.id;
    const { artifacts } = await ada("GetArtifactsByContext", { contextId });
    expect(artifacts.map(({ uri, typeId }) => [uri, typeId]).sort()).toEqual([
      ["gs://public/train.csv", ours.datasetType],
      ["minio://mlpipeline/private-artifacts/vision/run-1", ours.datasetType],
    ]);
    for (let round = 0; round < 2; round++)
      expect((await ada("GetExecutionsByContext", { contextId })).executions).toEqual([
        ours.dag,
        ours.importer,
        ours.task,
      ]);
    const { events } = await ada("GetEventsByExecutionIDs", { executionIds: [ours.task.id] });
    expect(events.map(({ artifactId }) => artifactId).sort()).toEqual(ids(artifacts));
    expect(JSON.stringify(await ada("GetArtifactTypes"))).toContain("system.Dataset");
  });

  test("the import's lineage shows each team its own tasks", async () => {
    const [copy, ...rest] = (await vision("GetArtifactsByURI", { uris: ["gs://public/train.csv"] })).artifacts;
    const { events } = await vision("GetEventsByArtifactIDs", { artifactIds: [copy.id, ours.imported] });
    expect([rest, events.map(({ executionId }) => executionId).sort()]).toEqual([[], ids([ours.importer, ours.task])]);
  });

  test("a task that began before the guard publishes its result", async () => {
    const { task, parent, context } = theirs;
    const execution = { ...task, lastKnownState: "COMPLETE" };
    const artifactEventPairs = [{ artifact: { typeId: theirs.datasetType }, event: { type: "OUTPUT" } }];
    await strictly(ads)("PutExecution", { execution, contexts: [parent, context], artifactEventPairs });
    const [now] = (await ads("GetExecutionsByID", { executionIds: [task.id] })).executions;
    expect(now.lastKnownState).toBe("COMPLETE");
    expect(Number(now.lastUpdateTimeSinceEpoch)).toBeGreaterThan(Number(task.lastUpdateTimeSinceEpoch));
    // Pipelines' programs fail on a run with two pipelines, and find them by these types.
    const { contexts } = await ads("GetContextsByExecution", { executionId: task.id });
    expect(contexts.map(({ name, typeId }) => [name, typeId]).sort()).toEqual([
      ["run-2", context.typeId],
      ["train", parent.typeId],
    ]);
    const { context: own } = await ads("GetContextByTypeAndName", {
      typeName: "system.Pipeline",
      contextName: "train",
    });
    expect(ids((await ads("GetParentContextsByContext", { contextId: context.id })).contexts)).toEqual([own.id]);
    expect(await ads("GetChildrenContextsByContext", { contextId: parent.id })).toEqual({});
  });

  test("a change of one field keeps the rest, and moves the time", async () => {
    const executions = [{ id: ours.dag.id, lastKnownState: "FAILED" }];
    await strictly(vision)("PutExecutions", { executions, updateMask: "lastKnownState" });
    const [now] = (await vision("GetExecutionsByID", { executionIds: [ours.dag.id] })).executions;
    expect(now).toEqual({ ...ours.dag, lastKnownState: "FAILED", lastUpdateTimeSinceEpoch: expect.anything() });
    expect(now.lastUpdateTimeSinceEpoch).not.toBe(ours.dag.lastUpdateTimeSinceEpoch);
  });

  test("an old name is still taken in its own profile, and only there", async () => {
    const contexts = [{ typeId: ours.context.typeId, name: "run-1" }];
    expect((await vision("PutContexts", { contexts })).error).toBe("ALREADY_EXISTS");
    const options = { reuseContextIfAlreadyExist: true };
    expect((await vision("PutLineageSubgraph", { contexts, options })).contextIds).toEqual([ours.context.id]);
    expect((await ads("PutLineageSubgraph", { contexts, options })).contextIds).not.toEqual([ours.context.id]);
  });

  test("a sweep brings the rest into each team's lists, and goes on to what a former pod writes late", async () => {
    expect(await namesOf(ads)).not.toContain("by-folder");
    guard.child.kill();
    expect((await guard.ended).status).toBe(0);
    guard = await world.startGuard({ sweepSeconds: 1 });
    await eventually("the sweep", () => guard.text.stderr.includes("Looked for the profiles"));
    expect(await namesOf(vision)).toEqual(["by-run", "by-workflow", "run-1", "train"]);
    expect(await namesOf(ads)).toEqual(["by-folder", "run-1", "run-2", "train", "unvisited"]);
    expect((await vision("GetContextsByExternalIds", { externalIds: ["by-workflow"] })).contexts).toHaveLength(1);
    expect(JSON.stringify(await vision("GetExecutionTypes")).match(/components\.[\w-]+/g)).toEqual([
      "components.by-workflow",
      "components.by-run",
    ]);
    const late = { typeId: ours.context.typeId, name: "late", customProperties: { namespace: text("vision") } };
    await old("PutContexts", { contexts: [late] });
    await eventually("the next sweep", async () => (await namesOf(vision)).includes("late"));
  });

  test("nobody can take what has no profile, until an administrator gives it to one", async () => {
    const { contextIds, executionId } = others.unknown;
    const associations = [{ contextId: theirs.context.id, executionId }];
    expect((await ads("PutAttributionsAndAssociations", { associations })).error).toBe("NOT_FOUND");
    const sweep = (...args) => world.start(["mlmd_sweep.py", ...args]);
    expect((await succeed(sweep())).stdout.match(/^context.*/gm)).toEqual([
      `context/${others["claimed-later"].contextIds[0]}\tKfpRun\tclaimed-later`,
      `context/${contextIds[0]}\tStudy\tunknown`,
    ]);
    expect((await sweep("--give", "ads", `context/${ours.context.id}`)).stderr).toContain("or have a profile");
    expect((await sweep("--give", "nope", `context/${contextIds[0]}`)).stderr).toContain("There is no profile nope.");
    await succeed(sweep("--give", "ads", `context/${contextIds[0]}`));
    expect(ids((await ads("GetExecutions")).executions)).toContain(executionId);
  });
});
