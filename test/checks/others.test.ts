import { describe, expect, test } from "vitest";
import { ownObjects } from "../../src/blueprint/blueprint";
import { Cluster } from "../../src/cluster/cluster";
import { connect } from "../../src/cluster/connection";
import { survey } from "../../src/cluster/preflight";
import { capacity } from "../../src/cluster/preflight/capacity";
import { version } from "../../src/cluster/preflight/version";
import { isLongRunning } from "../../src/manifest";
import { fakeCluster } from "../support/fake-cluster";
import { blocksOf, textOf } from "../support/manual";
import { certManager, core, deployment, object } from "../support/objects";
import { blueprintOf } from "../support/platform";
import { HAS_UPSTREAM, only } from "../support/upstream";

async function clusterWith(...objects) {
  const { kubeconfig, forbidden } = await fakeCluster(...objects);
  return Object.assign(new Cluster(await connect({ kubeconfig })), { forbidden });
}
const node = (name, pods, spec = {}) =>
  core("Node", name, { spec, status: { allocatable: { cpu: "64", memory: "256Gi", pods: String(pods) } } });
const pods = (count, home, labels = {}) =>
  Array.from({ length: count }, (_, at) => core("Pod", `${home}/pod-${at}`, { metadata: { labels } }));
const problemsOf = async (findings) => (await findings).map(({ problem }) => problem);

describe("the preflight's count of pods", () => {
  const web = deployment("a/web");
  web.spec.replicas = 8;
  const objects = [web, { ...deployment("a/agent"), kind: "DaemonSet" }];
  const count = async (...live) => problemsOf(capacity({ cluster: await clusterWith(...live), objects }));
  const nodes = [node("a", 6), node("b", 6)];

  test("takes in others' pods, and a DaemonSet's for each node", async () => {
    expect(await count(...nodes, ...pods(2, "kube-system"))).toEqual([]);
    expect(await count(...nodes, ...pods(3, "kube-system"))).toEqual([
      "This install needs room for 10 pods beside the 3 that run already, and the nodes take 12 in all.",
    ]);
  });

  test("counts the pods of an earlier run once", async () => {
    expect(await count(...nodes, ...pods(8, "a", { app: "web" }))).toEqual([]);
    expect(await count(...nodes, ...pods(8, "b", { app: "web" }))).toHaveLength(1);
  });

  test("leaves out a cordoned node", async () =>
    expect(await count(node("a", 6), node("b", 6, { unschedulable: true }))).toEqual([
      "This install needs room for 9 pods, and the nodes take 6 in all.",
    ]));

  test("needs no right to list every pod", async () => {
    const cluster = await clusterWith(node("a", 6));
    cluster.forbidden.push(/^\/api\/v1\/pods$/);
    expect(await capacity({ cluster, objects })).toMatchObject([{ severity: "warning" }]);
  });
});

test("the EKS guide keeps its cluster out of the zones that EKS refuses", () => {
  const [program] = blocksOf("docs/guides/eks.md", "ts");
  expect(program).toMatch(/excludeZoneIds: \["use1-az3", "usw1-az2", "cac1-az3"\][^]*new eks.Cluster\([^)]*subnetIds/);
});

describe.skipIf(!HAS_UPSTREAM)("on upstream's manifests", () => {
  test("the AKS guide's nodes hold the platform's pods, and those of Azure's default do not", async () => {
    const numberOf = (key) => Number(new RegExp(`${key}: (\\d+)`).exec(textOf("docs/guides/aks.md"))?.[1]);
    const objects = ownObjects(blueprintOf({ distribution: "aks", crdDescriptions: false })).filter(isLongRunning);
    const onNodesOf = async (most) => {
      const nodes = Array.from({ length: numberOf("nodeCount") }, (_, at) => node(`node-${at}`, most));
      return problemsOf(capacity({ cluster: await clusterWith(...nodes, ...pods(20, "kube-system")), objects }));
    };
    expect(await onNodesOf(30)).toEqual([expect.stringContaining("the nodes take 60 in all")]);
    expect(numberOf("maxPods")).toBeGreaterThan(30);
    expect(await onNodesOf(numberOf("maxPods"))).toEqual([]);
  });

  test("profiles are refused on a Kubernetes that lacks their admission policy", async () => {
    const mesh = { istio: { existing: {} }, gateway: true };
    const on = (gitVersion, components) =>
      problemsOf(
        version({
          cluster: { read: async () => ({ gitVersion }) } as any,
          blueprint: blueprintOf({ components: only(components) }),
        }),
      );
    expect(await on("v1.29.9", { ...mesh, profiles: true })).toEqual([
      "The ValidatingAdmissionPolicy of profiles needs Kubernetes 1.30 or later, and the cluster runs v1.29.9.",
    ]);
    expect(await on("v1.30.0", { ...mesh, profiles: true })).toEqual([]);
    expect(await on("v1.29.9", mesh)).toEqual([]);
  });

  async function surveyed(args, ...live) {
    const blueprint = blueprintOf({ crdDescriptions: false, ...args });
    const found = await survey(
      { cluster: await clusterWith(...live), blueprint, resolve: async (text) => text },
      "safety",
    );
    return {
      ...found,
      find: (kind, name) => found.objects.find((each) => each.kind === kind && each.metadata.name === name),
    };
  }
  const mesh = { certManager: true, istio: true, gateway: true };

  test("the cluster's own issuer is asked for no wildcard that it cannot prove, and the run says so", async () => {
    const args = {
      components: only({ ...mesh, kserve: true }),
      gateway: { hostname: "ml.example.com", tls: { issuer: { name: "acme" } } },
    };
    const outcome = async (...solvers) => {
      const live = solvers.map((solver) => certManager("ClusterIssuer", "acme", { acme: { solvers: [solver] } }));
      const { find, findings } = await surveyed(args, ...live);
      return [find("Certificate", "kubeflow-gateway-tls")!.spec.dnsNames, await problemsOf(findings)];
    };
    expect(await outcome({ http01: {} })).toEqual([["ml.example.com"], [expect.stringContaining("no DNS-01 solver")]]);
    expect(await outcome({ dns01: {} })).toEqual([["ml.example.com", "*.ml.example.com"], []]);
    expect(await outcome()).toEqual([["ml.example.com", "*.ml.example.com"], []]);
  });

  const published = (gateway) => ({
    components: only(mesh),
    gateway: { hostname: "ml.example.com", tls: { external: true }, ...gateway },
  });

  test("an ALB is known by its class's controller, whatever the class is called", async () => {
    const args = published({ tls: { secretName: "a" }, front: { ingress: { className: "public" } } });
    const classOf = (controller) => object("networking.k8s.io/v1", "IngressClass", "public", { spec: { controller } });
    await expect(surveyed(args, classOf("ingress.k8s.aws/alb"))).rejects.toThrow("an ALB reads no Secret");
    expect((await surveyed(args, classOf("k8s.io/ingress-nginx"))).find("Ingress", "kubeflow-front")).toBeDefined();
  });

  test.each([
    [{}, "*.example.com", ["https"]],
    [{}, "other.example.com", [undefined]],
    [{ sectionName: "http" }, "*.example.com", ["http"]],
  ])("a route to %j of a Gateway with HTTPS for %s attaches to %j", async (named, hostname, sections) => {
    const front = { httpRoute: { parentRefs: [{ name: "public", namespace: "gateways", ...named }] } };
    const listeners = [
      { name: "http", protocol: "HTTP" },
      { name: "https", protocol: "HTTPS", hostname },
    ];
    const parent = object("gateway.networking.k8s.io/v1", "Gateway", "gateways/public", { spec: { listeners } });
    const { find } = await surveyed(published({ front }), parent);
    expect(find("HTTPRoute", "kubeflow-front")!.spec.parentRefs.map(({ sectionName }) => sectionName)).toEqual(
      sections,
    );
  });

  test("an existing Istio Gateway must serve the host", async () => {
    const serving = (...hosts) =>
      surveyed(
        published({ existing: true }),
        object("networking.istio.io/v1alpha3", "Gateway", "kubeflow/kubeflow-gateway", {
          spec: { servers: [{ hosts }] },
        }),
      );
    await expect(serving("old.example.com")).rejects.toThrow("serves old.example.com, and not ml.example.com");
    await expect(serving("old.example.com", "*/*.example.com")).resolves.toBeDefined();
  });

  test.each([
    ["gke-l7-global-external-managed", undefined, true],
    ["envoy", "gke", false],
  ])(
    "a Gateway of the class %s, with the distribution %s, is GKE's: %s",
    async (gatewayClassName, distribution, isGkes) => {
      const front = { httpRoute: { parentRefs: [{ name: "public", namespace: "gateways" }] } };
      const { find } = await surveyed(
        {
          distribution,
          components: only(mesh),
          gateway: { hostname: "ml.example.com", tls: { external: true }, front },
        },
        object("gateway.networking.k8s.io/v1", "Gateway", "gateways/public", { spec: { gatewayClassName } }),
      );
      expect("timeouts" in find("HTTPRoute", "kubeflow-front")!.spec.rules[0]).toBe(!isGkes);
      expect(find("HealthCheckPolicy", "kubeflow-front") !== undefined).toBe(isGkes);
    },
  );
});
