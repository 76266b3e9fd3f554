import { describe, expect, test } from "vitest";
import { Cluster } from "../../src/cluster/cluster";
import { connect } from "../../src/cluster/connection";
import { preflight } from "../../src/cluster/preflight";
import { fakeCluster } from "../support/fake-cluster";
import { core, namespace, object } from "../support/objects";
import { blueprintOf } from "../support/platform";
import { HAS_UPSTREAM } from "../support/upstream";

const owner = "project/stack/ml";
const ours = (more = {}, labels = {}) => ({
  metadata: { labels, annotations: { "pulumi-kubeflow/owner": owner, ...more } },
});

async function findingsOn(...objects) {
  const { kubeconfig } = await fakeCluster(namespace("kubeflow"), namespace("istio-system"), ...objects);
  const blueprint = blueprintOf();
  const cluster = new Cluster(await connect({ kubeconfig }), blueprint.plan.index.kinds);
  const findings = await preflight({ cluster, blueprint, owner, resolve: async (text) => text });
  return findings
    .filter(({ check }) => ["upgrades", "dataLoss"].includes(check))
    .map(({ severity, problem, fix }) => `${severity}: ${problem} ${fix}`);
}

describe.skipIf(!HAS_UPSTREAM)("on the way to 26.03", () => {
  const minio = (annotations) => core("PersistentVolumeClaim", "kubeflow/minio-pvc", ours(annotations));

  test("MinIO's claim is named, and is a loss only if Pulumi was not told to leave it", async () => {
    expect(await findingsOn(minio({ "pulumi-kubeflow/retained": "true" }))).toEqual([
      expect.stringMatching(/^warning: Pipelines no longer runs MinIO/),
    ]);
    expect(await findingsOn(minio({}))).toContainEqual(
      expect.stringMatching(/^error: This run would delete .*minio-pvc/),
    );
  });

  test.each([
    ["1.26.1", ["one minor version at a time", "to 1.28.10."]],
    ["1.27.0", ["to 1.28.10."]],
    ["1.28.0", ["to 1.28.10. A pod keeps its old sidecar"]],
    ["1.28.10", []],
  ])("istiod %s gets the warnings %j, by its image and not by its label", async (version, warnings) => {
    const istiod = object("apps/v1", "Deployment", "istio-system/istiod", {
      ...ours({}, { "app.kubernetes.io/version": "1.29.0" }),
      spec: { template: { spec: { containers: [{ image: `istio/pilot:${version}` }] } } },
    });
    expect(await findingsOn(istiod)).toEqual(warnings.map((text) => expect.stringContaining(text)));
  });
});
