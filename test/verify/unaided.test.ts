import { expect, test } from "vitest";
import { SPECS } from "../../src/components";
import { visitHolders } from "../../src/manifest";
import { pipelinesApi, verifyFake } from "../support/fake-platform";
import { HAS_UPSTREAM } from "../support/upstream";

/** These try the platform's walls, and so also make what an administrator would, or pods like those of a run. */
const WALLS = /^(network-policy|viewer|open-paths|metadata|pipeline-rights|pipeline-servers|model-registry|store-key)$/;
/** What only an administrator makes for a user. */
const PROVIDED = /^(Profile|ResourceFlavor|ClusterQueue|LocalQueue)$/;
/** The label by which `verify` finds its own objects, and those that users write by upstream's documentation. */
const ORDINARY = ["pulumi-kubeflow/verify", "app", "kueue.x-k8s.io/queue-name"];
const PRIVILEGES = /"(privileged|allowPrivilegeEscalation|host(Network|PID|IPC))":true|"(add|hostPath)":/;

test.skipIf(!HAS_UPSTREAM)(
  "verify makes each job as a profile's editor, and adds no policy, label or privilege",
  async () => {
    const steps = SPECS.flatMap(({ verify = [] }) => verify.map(({ name }) => name)).filter(
      (name) => !WALLS.test(name),
    );
    const pipelines = pipelinesApi("SUCCEEDED");
    const { running, created, makers, requests } = await verifyFake(["--only", steps.join()], {
      config: { components: { kueue: true, kuberay: true } },
      gateway: (request) =>
        request.pathname.startsWith("/serving/") ? [200, { predictions: [7, 3] }] : pipelines(request),
      statusOf: () => ({
        conditions: [{ type: "Ready", status: "True" }],
        url: "http://localhost:8080/serving/n/m",
        address: { url: "http://m.n" },
      }),
    });
    await running;
    const jobs = created.filter(({ kind }) => !PROVIDED.test(kind));
    expect([...new Set(jobs.map(({ kind }) => kind))].sort()).toEqual(
      "ConfigMap InferenceService Job Notebook Pod RayJob Service SparkApplication TrainJob".split(" "),
    );
    for (const job of jobs)
      expect(makers.get(job)).toBe(`system:serviceaccount:${job.metadata.namespace}:default-editor`);
    const sent = [...jobs, ...requests.map(({ body }) => JSON.parse(body || "{}"))];
    // The experiment goes through its web app.
    expect(sent.map(({ postData }) => postData?.kind)).toContain("Experiment");
    const marks: string[] = [];
    visitHolders(sent, ({ labels, annotations }) => marks.push(...Object.keys({ ...labels, ...annotations })));
    expect(marks.filter((key) => !ORDINARY.includes(key))).toEqual([]);
    expect(JSON.stringify(sent)).not.toMatch(PRIVILEGES);
    expect(JSON.stringify(sent)).not.toContain("istio.io");
  },
);
