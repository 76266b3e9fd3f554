import { Agent, fetch } from "undici";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { fakeApi, startNode } from "../support/node-program";
import { platform } from "../support/platform";
import { freePort } from "../support/run";
import { HAS_UPSTREAM, only } from "../support/upstream";

const mutex = (namespace?) => ({ synchronization: { mutexes: [{ name: "m", namespace }] } });
const nested = (template) => ({ templates: [{ steps: [[{ inline: { dag: { tasks: [{ inline: template }] } } }]] }] });
const holding = (lock) => ({ synchronization: { mutex: { holding: [{ mutex: lock, holder: "a/w" }] } } });

describe.skipIf(!HAS_UPSTREAM)("the webhook on a profile's Workflows", () => {
  let api, child, port;
  beforeAll(async () => {
    const { get, env } = platform({
      components: only({ certManager: true, istio: true, gateway: true, pipelines: true }),
    });
    [api, port] = [await fakeApi(() => undefined), await freePort()];
    const variables = { ...env("kubeflow/kubeflow-workflow-guard"), ...api.env, PORT: port };
    child = await startNode(get("ConfigMap/kubeflow/kubeflow-workflow-guard").data, ["workflows.cjs"], variables, port);
  });
  afterAll(() => void (child?.kill("SIGKILL"), api?.close()));

  async function verdictOn(object) {
    const dispatcher = new Agent({ connect: { ca: api.ca, servername: "localhost" } });
    const body = JSON.stringify({ request: { namespace: "a", object } });
    const answer: any = await (await fetch(`https://127.0.0.1:${port}`, { method: "POST", body, dispatcher })).json();
    return answer.response.allowed || answer.response.status.message;
  }

  test.each([
    { spec: mutex() },
    { spec: nested(mutex("a")) },
    { spec: mutex("{{workflow.namespace}}") },
    { status: holding("a/Mutex/m") },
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
    ["status.artifactRepositoryRef.namespace: b", { status: { artifactRepositoryRef: { namespace: "b" } } }],
  ])("refuses %s", async (field, object) => expect(await verdictOn(object)).toContain(field));
});
