import { setTimeout as pause } from "node:timers/promises";
import { stageOverlay } from "./example";
import { run, succeed } from "./run";
import { RELEASE } from "./upstream";

export const MESH = [
  "common/cert-manager/overlays/kubeflow",
  "common/istio/istio-crds/base",
  "common/istio/istio-namespace/base",
  "common/istio/istio-install/overlays/oauth2-proxy",
];

/** Installs overlays as upstream says to: apply, and again until the errors stop. */
export async function installByLoop(lab, overlays, keep = (_document) => true, release = RELEASE) {
  const documents: string[] = [];
  for (const overlay of overlays)
    documents.push(
      ...(await succeed(run(["kubectl", "kustomize", stageOverlay(release, overlay)]))).stdout.split(/^---\n/m),
    );
  const stream = documents.filter(keep).join("---\n");
  for (let attempt = 1; ; attempt++) {
    const { status, stderr } = await lab.tryKubectl("apply --server-side --force-conflicts -f -", stream);
    if (status === 0) break;
    if (attempt === 30) throw new Error(stderr);
    await pause(4000);
  }
  await lab.kubectl("wait deployment --all --all-namespaces --for=condition=Available --timeout=300s");
}
