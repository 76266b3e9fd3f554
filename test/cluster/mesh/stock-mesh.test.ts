import { expect, test } from "vitest";
import { installByLoop, MESH } from "../../support/by-kubectl";
import { object } from "../../support/objects";
import { only } from "../../support/upstream";
import { lab } from "./shared";

/** Installs cert-manager and Istio as somebody else would have. */
async function installStockMesh() {
  await installByLoop(lab, MESH, (document) => !/^ {2}namespace: kubeflow$|^kind: ClusterIssuer$/m.test(document));
  // Istio as its own chart installs it gives sidecars no seccomp profile, and many of its owners demand mutual TLS.
  const values = JSON.parse((await lab.get("configmap istio-sidecar-injector -n istio-system")).data.values);
  delete values.global.proxy.seccompProfile;
  const patch = JSON.stringify({ data: { values: JSON.stringify(values) } });
  await lab.kubectl(["patch", "configmap", "istio-sidecar-injector", "-n", "istio-system", "-p", patch]);
  await lab.apply(
    object("security.istio.io/v1", "PeerAuthentication", "istio-system/strict", { spec: { mtls: { mode: "STRICT" } } }),
  );
}

test("pods that set seccomp on their containers only are admitted with a stock sidecar", async () => {
  await lab.from();
  await installStockMesh();
  const existing = { existing: {} };
  await lab.up({
    crdDescriptions: false,
    allowUnsafe: ["noLogin"],
    components: only({ certManager: existing, istio: existing, gateway: true, knative: true, katib: true }),
  });
  expect(lab.failedWrites()).toEqual([]);
  const [{ spec }] = await lab.list("pods -n kubeflow -l katib.kubeflow.org/component=ui");
  const sidecar = spec.initContainers.find(({ name }) => name === "istio-proxy");
  expect(sidecar.securityContext).not.toHaveProperty("seccompProfile");
});
