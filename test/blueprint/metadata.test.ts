// The objects that put the guard in front of the metadata server. metadata-guard.test.ts runs the guard itself.
import { describe, expect, test } from "vitest";
import { cannotGuardMetadata } from "../../src/components/pipelines/metadata";
import { GATEWAY, passes } from "../support/mesh";
import { mentions, platform } from "../support/platform";
import { HAS_UPSTREAM, nextRelease, only, releaseAt } from "../support/upstream";

const API = "/ml_metadata.MetadataStoreService";
const WORKLOADS = ["metadata-grpc-deployment", "metadata-envoy-deployment", "metadata-writer"];
const stackOf = (more = {}, rest = {}) => ({
  components: only({ certManager: true, istio: true, gateway: true, pipelines: true, ...more }),
  ...rest,
});

describe.skipIf(!HAS_UPSTREAM)("run metadata", () => {
  test.each([
    ["by default", () => stackOf()],
    ["in ambient mode", () => stackOf({ istio: { mode: "ambient" } })],
    ["in an existing mesh", () => stackOf({ istio: { existing: {} } })],
    ["on the next release", () => stackOf({}, nextRelease())],
    ["on 1.10.2", () => stackOf({}, releaseAt("v1.10.2"))],
  ])("is served only by its guard %s", (_, settings) => {
    const { get, pod, objects } = platform(settings());
    const [store, guard] = pod("kubeflow/metadata-grpc-deployment").containers;
    const [writer] = pod("kubeflow/metadata-writer").containers;
    expect(store.args).toContain("--grpc_port=8081");
    expect([store, guard].map(({ ports }) => ports[0].containerPort)).toEqual([8081, 8080]);
    const [{ port, targetPort = port }] = get("Service/kubeflow/metadata-grpc-service").spec.ports;
    expect(targetPort).toBe(8080);
    expect([guard.image, writer.command.at(-1)]).toEqual([writer.image, "/etc/guard/mlmd_writer.py"]);
    const reaches = (name, port, caller?, headers = { metadata: "named" } as object) =>
      passes(objects, get(`Deployment/kubeflow/${name}`), port, `POST ${API}/GetContexts`, { caller, headers });
    const [server, proxy] = WORKLOADS;
    expect([reaches(server, 8080), reaches(proxy, 9090, GATEWAY)]).toEqual([true, true]);
    // The second is a request that the sidecar's filter has not marked.
    const closed = [reaches(server, 8081), reaches(server, 8080, undefined, {}), reaches(proxy, 9901, GATEWAY)];
    closed.push(reaches(proxy, 9090), reaches(proxy, 9090, "cluster.local/ns/kubeflow/sa/ml-pipeline-ui"));
    expect(closed).not.toContain(true);
    const { webProxy, writer: account } = JSON.parse(guard.env[0].value);
    expect([webProxy, account]).toEqual(
      WORKLOADS.slice(1).map((name) => ["kubeflow", pod(`kubeflow/${name}`).serviceAccountName]),
    );
    const { labels } = get("Namespace/kubeflow").metadata;
    for (const name of WORKLOADS) {
      const inject = get(`Deployment/kubeflow/${name}`).spec.template.metadata.labels["sidecar.istio.io/inject"];
      expect(inject ?? String(labels["istio-injection"] === "enabled"), name).toBe("true");
    }
  });

  test("follows the cluster's domain and a mirror", () => {
    const { get, pod } = platform(stackOf({}, { clusterDomain: "corp.test", images: { registry: "mirror.test" } }));
    expect(pod("kubeflow/metadata-grpc-deployment").containers[1].image).toMatch(/^mirror\.test\//);
    expect(get("VirtualService/kubeflow/metadata-grpc").spec.http[0].rewrite).toEqual({
      authority: "metadata-grpc-service.kubeflow.svc.corp.test:8080",
    });
  });

  test("has no guard with no mesh", () =>
    expect(mentions(platform({ preset: "pipelines" }).objects, /metadata-guard|--grpc_port=8081/)).toEqual([]));

  test("cannot be guarded in a fork that lacks the writer's image, and needs no guard in one with no server", () => {
    const { objects } = platform(stackOf());
    const without = (name) => objects.filter(({ metadata }) => metadata.name !== name);
    const forks = [objects, without("metadata-writer"), without("metadata-grpc-deployment")];
    expect(forks.map(cannotGuardMetadata)).toEqual([false, true, false]);
  });
});
