import { KubeflowError } from "../../errors";
import { findObject, fromSecret, type Manifest, podSpecOf, type V1Container } from "../../manifest";
import { firstContainer, mustFind, programOf } from "../base";
import { PROFILE_CONTROLLER } from "./profile-hook";
import { PROFILE_KEY } from "./provides";
import { S3_PORT } from "./store-access";

const NAME = "ml-pipeline-retention";
const HOUR = 3600;
/** It has Python and Amazon's client. Pipelines' hook for profiles runs in it too. */
const IMAGE = "docker.io/alpine/k8s:1.32.3";
/** Where runs write their artifacts and logs, in profiles and outside them. */
const FOLDERS = ["private-artifacts/", "v2/artifacts/"];

const SMALL = { requests: { cpu: "10m", memory: "64Mi" } };

/** Returns the job that deletes old artifacts. */
export function expireArtifacts(objects: readonly Manifest[], days: number): Manifest {
  if (!findObject(objects, "Deployment", "seaweedfs"))
    throw new KubeflowError(
      "components.pipelines.retention.artifactDays: this release's store is not SeaweedFS.",
      "Use release 26.03 or later, or remove the setting.",
    );
  const seconds = days * 24 * HOUR;
  // A run that takes a task from the cache needs that task's artifacts until it ends, so it is left half of their life.
  expireCache(objects, seconds / 2);
  return jobThatDeletes(objects, seconds);
}

/** The cache does not look whether a task's artifacts are still there, and has no setting for an age. */
function expireCache(objects: readonly Manifest[], seconds: number): void {
  const { data } = mustFind(objects, "ConfigMap", "pipeline-install-config");
  const { containers } = podSpecOf(mustFind(objects, "Deployment", "mysql"));
  const { image, securityContext } = structuredClone(containers[0]);
  const env = [
    { name: "DATABASE", value: data.pipelineDb },
    { name: "KEEP_SECONDS", value: String(seconds) },
    { name: "MYSQL_PWD", ...fromSecret("mysql-secret", "password") },
  ];
  const command = ["sh", "-c", programOf("pipelines", "forget-tasks.sh")];
  containers.push({ name: "expire-cache", image, command, env, resources: structuredClone(SMALL), securityContext });
}

function jobThatDeletes(objects: readonly Manifest[], seconds: number): Manifest {
  const hook = findObject(objects, "Deployment", PROFILE_CONTROLLER);
  const container: V1Container = {
    name: "delete",
    image: hook ? podSpecOf(hook).containers[0].image : IMAGE,
    command: ["python", "-c", programOf("pipelines", "delete_files.py"), ...FOLDERS],
    env: [
      { name: "AWS_ENDPOINT_URL", value: `http://seaweedfs:${S3_PORT}` },
      { name: "AWS_ACCESS_KEY_ID", ...fromSecret(PROFILE_KEY, "accesskey") },
      { name: "AWS_SECRET_ACCESS_KEY", ...fromSecret(PROFILE_KEY, "secretkey") },
      { name: "BUCKET", value: mustFind(objects, "ConfigMap", "pipeline-install-config").data.bucketName },
      { name: "KEEP_SECONDS", value: String(seconds) },
    ],
    resources: structuredClone(SMALL),
    securityContext: structuredClone(firstContainer(objects, "seaweedfs").securityContext),
  };
  const template = {
    // A sidecar would keep the job from ending, and the store's S3 port asks for a key and not for an identity in the mesh.
    metadata: { labels: { app: NAME, "sidecar.istio.io/inject": "false" } },
    spec: { restartPolicy: "Never", automountServiceAccountToken: false, containers: [container] },
  };
  return {
    apiVersion: "batch/v1",
    kind: "CronJob",
    metadata: { name: NAME, namespace: "kubeflow" },
    spec: {
      schedule: "17 * * * *",
      concurrencyPolicy: "Forbid",
      successfulJobsHistoryLimit: 1,
      jobTemplate: { spec: { backoffLimit: 1, template } },
    },
  };
}
