import { setSecretValue } from "../../blueprint/credentials";
import { KubeflowError } from "../../errors";
import { editEmbeddedYaml, filtered, fromSecret, type Manifest, setEnv } from "../../manifest";
import { firstContainer, mustFind, without } from "../base";
import type { PipelinesConfig } from "./settings";

type Store = Required<NonNullable<PipelinesConfig["objectStore"]>>;

const SECRET = "mlpipeline-minio-artifact";

function endpointOf({ host, port, secure }: Store): string {
  return host + filtered(port, secure ? "httpsPort" : "httpPort");
}

/** Points every client of the bundled SeaweedFS at an S3 store, and drops SeaweedFS. */
export function useObjectStore(objects: Manifest[], given: NonNullable<PipelinesConfig["objectStore"]>): Manifest[] {
  const store: Store = { ...given, port: given.port ?? (given.secure ? "443" : "80") };
  const { host, port, secure, region, bucket } = store;
  const secret = mustFind(objects, "Secret", SECRET);
  setSecretValue(secret, "accesskey", store.accessKey);
  setSecretValue(secret, "secretkey", store.secretKey);
  const defaultPipelineRoot = `s3://${bucket}/v2/artifacts`;
  Object.assign(mustFind(objects, "ConfigMap", "pipeline-install-config").data, {
    bucketName: bucket,
    defaultPipelineRoot,
  });
  Object.assign(mustFind(objects, "ConfigMap", "kfp-launcher").data, {
    defaultPipelineRoot,
    providers: launcherProviders(store),
  });
  editEmbeddedYaml(
    mustFind(objects, "ConfigMap", "workflow-controller-configmap").data,
    "artifactRepository",
    ({ s3 }) => {
      Object.assign(s3, { endpoint: endpointOf(store), bucket, region, insecure: !secure });
    },
  );
  const environments = {
    "ml-pipeline": {
      OBJECTSTORECONFIG_HOST: host,
      OBJECTSTORECONFIG_PORT: endpointOf(store) === host ? "" : port,
      OBJECTSTORECONFIG_SECURE: String(secure),
      OBJECTSTORECONFIG_REGION: region,
    },
    "ml-pipeline-ui": {
      ...{
        MINIO_HOST: host,
        MINIO_PORT: port,
        MINIO_NAMESPACE: "",
        MINIO_SSL: String(secure),
        ARGO_ARCHIVE_BUCKETNAME: bucket,
      },
      ...{ AWS_S3_ENDPOINT: host, AWS_REGION: region, AWS_SSL: String(secure) },
      ...{ AWS_ACCESS_KEY_ID: fromSecret(SECRET, "accesskey"), AWS_SECRET_ACCESS_KEY: fromSecret(SECRET, "secretkey") },
    },
    "kubeflow-pipelines-profile-controller": {
      ...{ AWS_ENDPOINT_URL: undefined, S3_ENDPOINT_URL: `${secure ? "https" : "http"}://${endpointOf(store)}` },
      ...{ AWS_REGION: region, OBJECT_STORE_HOST: host },
    },
  };
  for (const [deployment, variables] of Object.entries(environments)) {
    for (const [name, value] of Object.entries(variables)) setEnv(firstContainer(objects, deployment), name, value);
  }
  const { data } = mustFind(objects, "ConfigMap", "kubeflow-pipelines-profile-controller-code");
  data["sync.py"] = rewriteProfileScript(data["sync.py"] ?? "", store);
  return without(objects, /seaweedfs|^minio-service$/);
}

function launcherProviders(store: Store): string {
  const { secure, region } = store;
  const credentials = {
    fromEnv: false,
    secretRef: { secretName: SECRET, accessKeyKey: "accesskey", secretKeyKey: "secretkey" },
  };
  return JSON.stringify({ s3: { default: { endpoint: endpointOf(store), disableSSL: !secure, region, credentials } } });
}

/**
 * The script that sets up each profile has the bundled store built in, and asks it for a key for each namespace. With
 * another store every profile gets the one key that was given, and the bucket's lifecycle rules are left alone.
 */
export function rewriteProfileScript(script: string, store: Store): string {
  const sharedKey =
    '{"AccessKey": {"AccessKeyId": os.environ["AWS_ACCESS_KEY_ID"], "SecretAccessKey": os.environ["AWS_SECRET_ACCESS_KEY"]}}';
  const edits: [string, RegExp, string][] = [
    ["the bucket's name", /^S3_BUCKET_NAME *= *["']mlpipeline["']/gm, `S3_BUCKET_NAME = "${store.bucket}"`],
    [
      "the minio:// pipeline root",
      /"defaultPipelineRoot": *f"minio:\/\//g,
      `"providers": '${launcherProviders(store)}', "defaultPipelineRoot": f"s3://`,
    ],
    [
      "the endpoint on port 9000",
      /"endpoint":\s*f?"[^"\n]*:9000"/g,
      `"region": "${store.region}", "endpoint": "${endpointOf(store)}"`,
    ],
    ['"insecure": True', /"insecure": *True/g, `"insecure": ${store.secure ? "False" : "True"}`],
    ["the call of create_access_key", /iam\.create_access_key\(UserName=namespace\)/g, sharedKey],
    ["the call of put_user_policy", /iam\.put_user_policy\(/g, "dict("],
    ["the call of upsert_lifecycle_policy", /self\.upsert_lifecycle_policy\(/g, "("],
  ];
  const missing = edits.filter(([, pattern]) => script.search(pattern) < 0).map(([name]) => name);
  if (missing.length > 0) {
    throw new KubeflowError(
      "components.pipelines.objectStore: this release's sync.py is not the script that the library knows, so profiles would keep using the bundled store.",
      `Not found in it: ${missing.join("; ")}.`,
      "Leave `objectStore` out, and make the change with `patches`.",
    );
  }
  // One pass, because a store on port 9000 would otherwise be taken for the bundled one in the text just put in.
  const any = new RegExp(edits.map(([, pattern]) => `(${pattern.source})`).join("|"), "gm");
  return script.replace(any, (_, ...groups) => edits[groups.findIndex((each) => each !== undefined)][2]);
}
