import { setTimeout as pause } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Cluster } from "../../src/cluster/cluster";
import { applyCrd } from "../../src/cluster/crd-writes";
import { handler } from "../../src/engine/crds/provider";
import { pack, storedHashOf } from "../../src/engine/crds/record";
import { fakeCluster } from "../support/fake-cluster";
import { definition } from "../support/objects";

const service = { namespace: "a", name: "hook" };
const converting = (clientConfig) =>
  definition("Widget", { conversion: { strategy: "Webhook", webhook: { clientConfig } } });
const crd = converting({ service });
const { apiVersion, kind, metadata } = crd;
const inputs = { apiVersion, kind, metadata, versions: { v1: "served, storage" }, hash: "h", kubernetesProvider: "p" };
const recorded = { ...inputs, uid: "first", storedHash: storedHashOf(crd) };
const stored = (object) => ({ ...object, metadata: { ...object.metadata, uid: "first" } });

async function providerOn(objects, settings = {}) {
  const cluster = await fakeCluster(...objects.map(stored));
  const provider: any = handler();
  const all = { "kubernetes:kubeconfig": cluster.kubeconfig, "kubeflow:timeoutSeconds": "1", ...settings };
  await provider.configure({ config: { get: (key) => all[key], require: (key) => all[key] } });
  return { provider, cluster };
}

test("the body is not among the inputs that Pulumi stores", async () => {
  const { provider } = await providerOn([]);
  expect(await provider.check({}, { ...inputs, spec: pack(JSON.stringify(crd.spec)) })).toEqual({ inputs });
});

test.each([
  ["nothing", {}, false],
  ["the body", { hash: "other" }, true],
  ["the cluster", { kubernetesProvider: "other" }, true],
])("when %s changes, a CRD is at most updated", async (_, change, changes) => {
  const { provider } = await providerOn([]);
  expect(await provider.diff("id", recorded, { ...inputs, ...change })).toEqual({ changes });
});

test.each([
  ["an injected CA and path", { caBundle: "Q0E=", service: { ...service, path: "/convert" } }, "h"],
  ["another Service", { service: { ...service, name: "other" } }, "changed in the cluster"],
])("a refresh that finds %s records the hash it should", async (_, clientConfig, hash) => {
  const { provider } = await providerOn([converting(clientConfig)]);
  expect(await provider.read("id", recorded)).toEqual({
    id: "id",
    props: { ...recorded, hash },
    inputs: { ...inputs, hash },
  });
});

test.each([
  ["updates", (provider, news) => provider.update("id", recorded, news)],
  ["adoptions", (provider, news) => provider.create(news)],
])("%s are written one at a time, and one that fails does not stop the next", async (_, send) => {
  const { provider } = await providerOn([]);
  // A real server could answer the two looks in either order.
  vi.spyOn(provider, "cluster").mockResolvedValue({ get: async () => crd });
  const events: string[] = [];
  vi.spyOn(provider, "write").mockImplementation(async ({ hash }: any) => {
    events.push(`${hash} begins`);
    await pause(1);
    events.push(`${hash} ends`);
    if (hash === "a") throw new Error("refused");
  });
  const results = await Promise.allSettled(["a", "b"].map((hash) => send(provider, { ...inputs, hash })));
  expect(events).toEqual(["a begins", "a ends", "b begins", "b ends"]);
  expect(results.map(({ status }) => status)).toEqual(["rejected", "fulfilled"]);
});

const served = { ...crd, status: { conditions: [{ type: "Established", status: "True" }] } };
test.each([
  ["is as it was recorded", [served], {}, 0],
  ["has a new body", [served], { hash: "other" }, 1],
  ["has a new label", [served], { metadata: { ...metadata, labels: { a: "b" } } }, 1],
  ["was edited in the cluster", [{ ...served, spec: { ...crd.spec, scope: "Cluster" } }], {}, 1],
  ["is not served", [crd], {}, 1],
  ["is gone", [], {}, 1],
])("when this package has moved, a CRD that %s is written only if it must be", async (_, live, change, writes) => {
  const { provider } = await providerOn(live);
  const news = { ...inputs, ...change, __provider: "new" };
  const outs = { ...recorded, ...news };
  const write = vi.spyOn(provider, "write").mockResolvedValue({ outs });
  expect(await provider.update("id", { ...recorded, __provider: "old" }, news)).toEqual({ outs });
  expect(write).toHaveBeenCalledTimes(writes);
});

test("a write that the API server gave up on after 34 s is sent again", async () => {
  vi.useFakeTimers({ toFake: ["Date", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const statuses = [504, 200];
  const send = async (_, { method = "GET" } = {}) => {
    if (method === "GET") return { status: 404 };
    vi.advanceTimersByTime(34_000);
    return { status: statuses.shift(), body: crd };
  };
  expect(await applyCrd(new Cluster({ send } as any), crd)).toEqual(crd);
  expect(statuses).toEqual([]);
});

test("a CRD that will not go is named, with the way to find what holds it", async () => {
  const { provider } = await providerOn([crd]);
  await expect(provider.delete("id", recorded)).rejects.toThrow(/not deleted within 1 s[^]*kubectl get widgets/);
});

test("a CRD with another UID is not ours to delete", async () => {
  const { provider } = await providerOn([crd]);
  await expect(provider.delete("id", { ...recorded, uid: "earlier" })).resolves.toBeUndefined();
});

test("a refresh does not take on a CRD that somebody has made anew", async () => {
  const { provider } = await providerOn([crd]);
  expect(await provider.read("id", recorded)).toMatchObject({ id: "id" });
  expect(await provider.read("id", { ...recorded, uid: "earlier" })).toEqual({});
});

test("a cluster that does not answer is not taken for one without the CRD", async () => {
  const { provider, cluster } = await providerOn([crd]);
  cluster.stop();
  await expect(provider.read("id", recorded)).rejects.toThrow(/ECONNREFUSED/);
  await expect(provider.delete("id", recorded)).rejects.toThrow(/ECONNREFUSED/);
});

test.each([
  ["deleteUnreachable", {}],
  ["skipUpdateUnreachable", { id: "id", props: recorded }],
])("a refresh keeps to the Kubernetes provider's %s", async (setting, result) => {
  const { provider, cluster } = await providerOn([crd], { [`kubernetes:${setting}`]: "true" });
  cluster.stop();
  expect(await provider.read("id", recorded)).toEqual(result);
});
