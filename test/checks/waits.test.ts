import { describe, expect, test } from "vitest";
import { Cluster } from "../../src/cluster/cluster";
import { pullUnderWay } from "../../src/cluster/pods";
import { probe } from "../../src/cluster/probe";
import { Waiter } from "../../src/cluster/waiter";
import { object, webhook } from "../support/objects";

const clusterOf = (answer) => new Cluster({ server: "test", send: async (path) => answer(path.split("?")[0]) } as any);

describe("a wait for a pod whose image", () => {
  const declared = object("apps/v1", "DaemonSet", "a/b", {
    spec: { selector: { matchLabels: { app: "b" } }, template: { spec: {} } },
  });

  /** The pod turns Ready at the second look at its events, which comes well after the one second that is allowed. */
  function wait(reasons) {
    let eventLooks = 0;
    const pod = {
      metadata: { name: "b-1", namespace: "a", uid: "p", ownerReferences: [{ uid: "d" }] },
      spec: { nodeName: "n" },
      status: { phase: "Pending" },
    };
    const events = reasons.map((reason) => ({
      reason,
      message: reason,
      involvedObject: { fieldPath: "spec.containers{main}" },
    }));
    const cluster = clusterOf((path) => {
      const status = {
        observedGeneration: 1,
        desiredNumberScheduled: 1,
        updatedNumberScheduled: 1,
        numberAvailable: Number(eventLooks >= 2),
      };
      if (path.endsWith("/events")) eventLooks++;
      const items = path.endsWith("/events") ? events : [pod];
      return {
        status: 200,
        body: path.endsWith("/b")
          ? { ...declared, metadata: { ...declared.metadata, uid: "d", generation: 1 }, status }
          : { items },
      };
    });
    return new Waiter(cluster, { seconds: 1 }).untilReady({ object: declared, component: "own" }, [], { show() {} });
  }

  test("is being pulled outlasts the timeout", () => expect(wait(["Pulling"])).resolves.toBeUndefined());
  test.each(["Pulled", "Failed"])("is %s does not", (reason) =>
    expect(wait(["Pulling", reason])).rejects.toThrow("was not ready within 1 s"),
  );
});

test.each([
  [404, "404 page not found", true],
  [403, { message: 'cannot get resource "services/proxy"' }, true],
  [503, { message: "error trying to reach service: remote error: tls: certificate required" }, true],
  [503, { message: "error trying to reach service: EOF" }, false],
  [503, { message: 'no endpoints available for service "https:b:443"' }, false],
])("a gate with no sample passes when the API server's proxy answers %i %j: %s", async (status, body, ok) => {
  const configuration = webhook("w", "a/b", "/pods");
  const cluster = clusterOf((path) =>
    path === "/api/v1/namespaces/a/services/https:b:443/proxy/"
      ? { status, body }
      : { status: 200, body: configuration },
  );
  expect((await probe(cluster, { type: "webhook", name: "w.example.com", configuration, samples: [] } as any)).ok).toBe(
    ok,
  );
});

test.each([
  ['admission webhook "a" denied the request: TrainingRuntime "mine" not found', false],
  ['admission webhook "a" denied the request: numNodes is too low', true],
  ['trainjobs "job" already exists', true],
])("a lookup's gate passes when the dry run answers %s: %s", async (message, ok) => {
  const gate: any = { type: "lookup", sample: object("trainer.kubeflow.org/v1alpha1", "TrainJob", "a/job") };
  expect(
    (
      await probe(
        clusterOf(() => ({ status: 403, body: { message } })),
        gate,
      )
    ).ok,
  ).toBe(ok);
});

test("an installer that may not list events goes without them", async () => {
  const pod: any = { metadata: { name: "b", namespace: "a" }, spec: { nodeName: "n" }, status: { phase: "Pending" } };
  expect(
    await pullUnderWay(
      clusterOf(() => ({ status: 403, body: {} })),
      [pod],
    ),
  ).toBeUndefined();
});
