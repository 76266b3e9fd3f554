// Where the real scheduler puts the platform's pods on a cluster of several nodes.
import { expect, test } from "vitest";
import { eventually } from "../../rig/lab";
import { startingPoint } from "../../rig/world";
import { core, object } from "../../support/objects";
import { only } from "../../support/upstream";
import { lab } from "./runs";

const scheduling = { nodeSelector: { pool: "platform" }, tolerations: [{ key: "pool", operator: "Exists" }] };
const podsOf = (selector) => lab.list(`pods --all-namespaces -l ${selector}`);
const nodesOf = async (selector) => (await podsOf(selector)).map(({ spec }) => spec.nodeName).sort();

/** Two of three nodes are a tainted pool. As on many clusters outside a cloud, no node has a zone. */
const installed = startingPoint(async () => {
  await lab.from();
  await lab.addNodes(2);
  const nodes = await lab.list("nodes");
  const names = nodes.map(({ metadata }) => metadata.name).sort();
  const pool = names.slice(1);
  await lab.kubectl("label nodes --all topology.kubernetes.io/zone-");
  await lab.kubectl(["label", "nodes", ...pool, "pool=platform"]);
  await lab.kubectl(["taint", "nodes", ...pool, "pool=platform:NoSchedule"]);
  // One of the two is half full, so the scheduler would put every pod on the other unless it is asked to spread them.
  const { cpu, memory } = nodes[0].status.allocatable;
  const half = (amount) => amount.replace(/^\d+/, (number) => String(number / 2));
  const resources = { requests: { cpu: half(cpu), memory: half(memory) } };
  const containers = [{ name: "main", image: "example.com/main:1", resources }];
  await lab.apply(core("Pod", "default/large", { spec: { nodeName: pool[0], containers } }));
  await lab.up({ components: only({ istio: true }), crdDescriptions: false, highAvailability: true, scheduling });
  const isReady = ({ status }) => status.conditions?.some((each) => each.type === "Ready" && each.status === "True");
  await eventually("both replicas", async () => (await podsOf("app=istiod")).filter(isReady).length === 2);
  return { names, pool };
});

test("replicas go to different nodes of the chosen pool, and the mesh's node agent goes to every node", async () => {
  const { names, pool } = await lab.from(installed);
  expect(await nodesOf("app=istiod")).toEqual(pool);
  expect(await nodesOf("k8s-app=istio-cni-node")).toEqual(names);
});

test("a drain may take one replica, and not the last", async () => {
  const { pool } = await lab.from(installed);
  await lab.kubectl(["cordon", ...pool]);
  await lab.kubectl("wait pdb istiod -n istio-system --for=jsonpath={.status.disruptionsAllowed}=1");
  const evict = ({ metadata: { namespace, name } }) =>
    lab.tryKubectl(
      `create --raw /api/v1/namespaces/${namespace}/pods/${name}/eviction -f -`,
      JSON.stringify(object("policy/v1", "Eviction", `${namespace}/${name}`)),
    );
  const [first, last] = await podsOf("app=istiod");
  expect(await evict(first)).toMatchObject({ status: 0 });
  expect((await evict(last)).stderr).toContain("disruption budget");
});
