import { expect, test } from "vitest";
import { Cluster } from "../../src/cluster/cluster";
import { connect } from "../../src/cluster/connection";
import { Inventory } from "../../src/cluster/inventory";
import { fakeCluster } from "../support/fake-cluster";
import { core, namespace } from "../support/objects";

const inTwo = (kind) => ["a/one", "a/two", "b/one"].map((id) => core(kind, id, { data: { id } }));

/** Reads each wanted object twice, and returns the requests that this took, apart from the one for namespaces. */
async function requestsFor(wanted, others: object[] = [], forbidden?) {
  const { kubeconfig } = await fakeCluster(namespace("a"), namespace("b"), ...wanted, ...others);
  const connection = await connect({ kubeconfig });
  const requests: string[] = [];
  const send = async (url, request) => {
    const path = url.split("?")[0].replace("/api/v1/", "");
    if (path === forbidden) return { status: 403, body: {} };
    requests.push(`${request.headers.accept ? "metadata of " : ""}${path}`);
    return connection.send(url, request);
  };
  const inventory = await Inventory.take(new Cluster({ ...connection, send }), wanted);
  for (const each of [...wanted, ...wanted]) expect(inventory.find(each)).toEqual(each);
  return requests.slice(1);
}

test("a kind is read once for its metadata and once whole, however many objects and checks there are", async () => {
  expect(await requestsFor(inTwo("ConfigMap"))).toEqual(["metadata of configmaps", "configmaps"]);
});

test("a user who may not list across the cluster reads each namespace", async () => {
  expect((await requestsFor(inTwo("ConfigMap"), [], "configmaps")).slice(2)).toEqual([
    "namespaces/a/configmaps",
    "namespaces/b/configmaps",
  ]);
});

test("Secrets are never listed whole", async () => {
  expect(await requestsFor(inTwo("Secret"))).not.toContain("secrets");
});

test("nor is a kind of which the cluster has far more than is wanted", async () => {
  const others = Array.from({ length: 40 }, (_, at) => core("ConfigMap", `b/theirs-${at}`));
  expect(await requestsFor(inTwo("ConfigMap"), others)).not.toContain("configmaps");
});
