import type { EnabledComponents } from "../../blueprint/spec";
import { KubeflowError, suggest } from "../../errors";
import { annotate, type Manifest, withNamespaceLabels } from "../../manifest";
import { clusterQueueNames, localQueue } from "../kueue/provides";
import { INHERIT_DATA, NOBODY, profileOf } from "./provides";
import type { ProfilesConfig, TeamConfig } from "./settings";

type Profile = NonNullable<ProfilesConfig["profiles"]>[number];

export function declareProfile({ name, owner, suspend, inheritData }: Profile, quota: TeamConfig["quota"]): Manifest {
  const profile = profileOf(name, suspend ? NOBODY : owner, quota);
  if (inheritData) annotate(profile, { [INHERIT_DATA]: "true" });
  return profile;
}

/** Gives a profile its labels, and returns its queue and its token. `path` is where the queue was named. */
export function equip(
  profile: Manifest,
  { labels, clusterQueue, pipelinesToken }: TeamConfig,
  path: string,
  enabled: EnabledComponents,
): Manifest[] {
  const queues = clusterQueueNames(enabled);
  if (clusterQueue && !queues.includes(clusterQueue)) {
    throw new KubeflowError(
      `${path}.clusterQueue: Kueue has no cluster queue "${clusterQueue}". ${suggest(clusterQueue, queues)}`,
    );
  }
  const { name } = withNamespaceLabels(profile, labels).metadata;
  return [
    ...(clusterQueue ? [localQueue("default", name, clusterQueue)] : []),
    ...(pipelinesToken ? [pipelinesTokenDefault(name)] : []),
  ];
}

export function pipelinesTokenDefault(namespace: string): Manifest {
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
