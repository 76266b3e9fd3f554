import { labIn, startingPoint } from "../../rig/world";
import { RELEASE } from "../../support/upstream";

export const lab = labIn("stores");

/** The whole platform, with its defaults. It gives the install's log. */
export const platform = startingPoint(async () => {
  await lab.from();
  return (await lab.up(RELEASE)).output;
});

async function secretValue(name, key) {
  const value = (await lab.get(`secret ${name} -n kubeflow`)).data?.[key];
  return value && atob(value);
}

/** What SeaweedFS answers when Pipelines' bucket is listed with these keys, or with none. */
export async function listBucket(keys?: { id: string; key: string }) {
  const { spec } = await lab.get("service seaweedfs -n kubeflow");
  const signed = keys ? ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", `${keys.id}:${keys.key}`] : [];
  const url = `http://${spec.clusterIP}:9000/mlpipeline`;
  return (await lab.inside(["curl", "--silent", "--noproxy", "*", ...signed, url])).stdout;
}

/** The credentials of the two databases and the store, where the library has generated them. */
export async function generatedCredentials() {
  return {
    pipelines: await secretValue("mysql-secret", "password"),
    katib: await secretValue("katib-mysql-secrets", "MYSQL_ROOT_PASSWORD"),
    id: await secretValue("mlpipeline-minio-artifact", "accesskey"),
    key: await secretValue("mlpipeline-minio-artifact", "secretkey"),
  };
}
