import { expect, test } from "vitest";
import { Cluster } from "../../src/cluster/cluster";
import { connect } from "../../src/cluster/connection";
import { handOver, untilOwnerIsBound } from "../../src/components/profiles/owners";
import { fakeCluster } from "../support/fake-cluster";
import { core, object } from "../support/objects";

const profile = object("kubeflow.org/v1", "Profile", "team", { spec: { owner: { name: "ann@example.com" } } });
const namespace = core("Namespace", "team", { metadata: { annotations: { owner: "joann@example.com" } } });
const live = { profile, namespace, bindings: [] };

async function updatingWith(...objects): Promise<any> {
  const { kubeconfig } = await fakeCluster(...objects);
  return { cluster: new Cluster(await connect({ kubeconfig })), patience: { seconds: 1 } };
}

test("a run does not end before a new profile's owner has a role", async () => {
  await expect(untilOwnerIsBound(live, await updatingWith())).rejects.toThrow("its owner has no role");
  const binding = object("rbac.authorization.k8s.io/v1", "RoleBinding", "team/namespaceAdmin");
  await expect(untilOwnerIsBound(live, await updatingWith(binding))).resolves.toBeUndefined();
});

test("a handover is not proved by a former owner whose name ends in the new one's", async () => {
  const admitting = (name) =>
    updatingWith(
      object("security.istio.io/v1beta1", "AuthorizationPolicy", "team/ns-owner-access-istio", {
        spec: { rules: [{ when: [{ values: [name] }] }] },
      }),
    );
  await expect(handOver(live, await admitting("joann@example.com"))).rejects.toThrow("names the former owner");
  await expect(handOver(live, await admitting("ann@example.com"))).resolves.toBeUndefined();
});
