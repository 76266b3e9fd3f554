import type { EnabledComponents } from "../../blueprint/spec";
import { KubeflowError, suggest } from "../../errors";
import { annotate, type Manifest, withNamespaceLabels } from "../../manifest";
import { clusterQueueNames, localQueue } from "../kueue/provides";
import { INHERIT_DATA, NOBODY, profileOf } from "./provides";
import type { ProfilesConfig } from "./settings";

type Profile = NonNullable<ProfilesConfig["profiles"]>[number];

/** A profile, and what its settings put in its namespace. */
export function profileObjects(
  { name, owner, suspend, inheritData, labels, quota, clusterQueue, pipelinesToken }: Profile,
  path: string,
  enabled: EnabledComponents,
): Manifest[] {
  const queues = clusterQueueNames(enabled);
  if (clusterQueue && !queues.includes(clusterQueue)) {
    throw new KubeflowError(
      `${path}.clusterQueue: Kueue has no cluster queue "${clusterQueue}". ${suggest(clusterQueue, queues)}`,
    );
  }
  const profile = profileOf(name, suspend ? NOBODY : owner, quota);
  if (inheritData) annotate(profile, { [INHERIT_DATA]: "true" });
  return [
    withNamespaceLabels(profile, labels),
    ...(clusterQueue ? [localQueue("default", name, clusterQueue)] : []),
    ...(pipelinesToken ? [pipelinesTokenDefault(name)] : []),
  ];
}

function pipelinesTokenDefault(namespace: string): Manifest {
  const [name, volume, folder] = [
    "access-ml-pipeline",
    "volume-kf-pipeline-token",
    "/var/run/secrets/kubeflow/pipelines",
  ];
  const serviceAccountToken = { path: "token", expirationSeconds: 7200, audience: "pipelines.kubeflow.org" };
  return {
    apiVersion: "kubeflow.org/v1alpha1",
    kind: "PodDefault",
    metadata: { name, namespace },
    spec: {
      desc: "Use the Pipelines API",
      selector: { matchLabels: { [name]: "true" } },
      env: [{ name: "KF_PIPELINES_SA_TOKEN_PATH", value: `${folder}/token` }],
      volumeMounts: [{ name: volume, mountPath: folder, readOnly: true }],
      volumes: [{ name: volume, projected: { sources: [{ serviceAccountToken }] } }],
    },
  };
}
