import { Agent, fetch } from "undici";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { fakeApi, startNode } from "../support/node-program";
import { platform } from "../support/platform";
import { freePort } from "../support/run";
import { HAS_UPSTREAM, nextRelease, only } from "../support/upstream";

const mutex = (namespace?) => ({ synchronization: { mutexes: [{ name: "m", namespace }] } });
const nested = (template) => ({ templates: [{ steps: [[{ inline: { dag: { tasks: [{ inline: template }] } } }]] }] });
const holding = (lock) => ({ synchronization: { mutex: { holding: [{ mutex: lock, holder: "a/w" }] } } });

describe.skipIf(!HAS_UPSTREAM).each([3, 4])("the webhook on a profile's Workflows, with Argo %i", (argo) => {
  let api, child, port;
  beforeAll(async () => {
    const { get, env } = platform({
      components: only({
        certManager: true,
        istio: true,
        gateway: true,
        pipelines: { version: argo === 3 ? "2.16" : "2.17" },
      }),
      ...nextRelease(),
    });
    [api, port] = [await fakeApi(() => undefined), await freePort()];
    const variables = { ...env("kubeflow/kubeflow-workflow-guard"), ...api.env, PORT: port };
    child = await startNode(get("ConfigMap/kubeflow/kubeflow-workflow-guard").data, ["workflows.cjs"], variables, port);
  });
  afterAll(() => void (child?.kill("SIGKILL"), api?.close()));

  async function verdictOn(object, oldObject?) {
    const dispatcher = new Agent({ connect: { ca: api.ca, servername: "localhost" } });
    const body = JSON.stringify({ request: { namespace: "a", object, oldObject } });
    const answer: any = await (await fetch(`https://127.0.0.1:${port}`, { method: "POST", body, dispatcher })).json();
    return answer.response.allowed || answer.response.status.message;
  }

  test.each([
    { spec: mutex() },
    { spec: nested(mutex("a")) },
    { spec: mutex("{{workflow.namespace}}") },
    { status: holding("a/Mutex/m") },
    { status: { synchronization: { semaphore: { holding: [{ semaphore: "a/ConfigMap/c/k", holders: ["a/w"] }] } } } },
    { status: { artifactRepositoryRef: { namespace: "kubeflow", configMap: "artifact-repositories" } } },
    { spec: { templates: [{ steps: [[{ withItems: [{ namespace: "b", mutex: "m" }] }]] }] } },
  ])("admits %j", async (object) => expect(await verdictOn(object)).toBe(true));

  test.each([
    ["spec.synchronization.mutexes[0].namespace: b", { spec: mutex("b") }],
    ["namespace: kubeflow", { spec: mutex("kubeflow") }],
    ["namespace: {{inputs.parameters.home}}", { spec: mutex("{{inputs.parameters.home}}") }],
    ["tasks[0].inline.synchronization.mutexes[0].namespace: b", { spec: nested(mutex("b")) }],
    ["Semaphore.NameSpace: b", { spec: nested({ ſynchronization: { Semaphore: { NameSpace: "b" } } }) }],
    ["spec.workflowSpec.synchronization", { spec: { workflowSpec: mutex("b") } }],
    ["mutex: ab/Mutex/m", { status: holding("ab/Mutex/m") }],
    ...["a/m", "a/Database/m", "a/Mutex/", "a/ConfigMap/c", "", undefined].map((name): any => [
      "a held lock must be",
      { status: holding(name) },
    ]),
    ["status.artifactRepositoryRef.namespace: b", { status: { artifactRepositoryRef: { namespace: "b" } } }],
  ])("refuses %s", async (field, object) => expect(await verdictOn(object)).toContain(field));

  test.each([
    ["spec.schedule", { schedule: "0 * * * *" }],
    ["spec.workflowSpec.podPriority", { workflowSpec: { podPriority: 5 } }],
    ["spec.synchronization.mutex", { synchronization: { mutex: { name: "m" } } }],
    ["inline.synchronization.semaphore", nested({ synchronization: { semaphore: { configMapKeyRef: {} } } })],
  ])("refuses a new %s only where it has no effect", async (field, spec) => {
    expect(await verdictOn({ spec })).toEqual(argo === 3 || expect.stringContaining(`${field} has no effect`));
    expect(await verdictOn({ spec: { ...spec, suspend: true } }, { spec })).toBe(true);
  });
});
