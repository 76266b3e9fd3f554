import { type Manifest, PREFIX } from "../manifest";
import { type Cluster, core } from "./cluster";

const SEEN = `${PREFIX}/secret-version`;

/**
 * Some controllers write their certificate into a Secret that they mount, and then wait for it to appear, which takes
 * the kubelet up to two minutes. Any change to the pod makes the kubelet refresh its volumes at once.
 */
export async function refreshMounts(
  cluster: Cluster,
  pods: readonly Manifest[],
  secrets: readonly string[],
): Promise<void> {
  for (const pod of pods.filter(({ status }) => secrets.length > 0 && status?.phase === "Running")) {
    const { namespace, annotations } = pod.metadata;
    const lists = await Promise.all(
      secrets.map((name) =>
        cluster.listMetadata(core("Secret"), namespace, { fieldSelector: `metadata.name=${name}` }),
      ),
    );
    const version = lists
      .flat()
      .map(({ metadata }) => metadata.resourceVersion)
      .join();
    if (annotations?.[SEEN] === version) continue;
    // A refusal does not matter: without the right to patch pods, the wait is only longer.
    await cluster.merge(pod, { metadata: { annotations: { [SEEN]: version } } }).catch(() => undefined);
  }
}
