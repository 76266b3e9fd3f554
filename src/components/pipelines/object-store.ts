import type { Credentials } from "../../blueprint/credentials";
import { KubeflowError } from "../../errors";
import {
  annotate,
  editEmbeddedYaml,
  filtered,
  fromSecret,
  isLongRunning,
  type Manifest,
  podSpecOf,
  setEnv,
} from "../../manifest";
import { accountOf } from "../../plan/access";
import { firstContainer, mustFind, serverOf, without } from "../base";
import type { PipelinesConfig } from "./settings";

type Given = NonNullable<PipelinesConfig["objectStore"]>;
type Store = Given & { port: string };

const SECRET = "mlpipeline-minio-artifact";
const SCRIPT = "kubeflow-pipelines-profile-controller-code";
/** The accounts of the API server, the web app, Argo's controller, and runs outside any profile. */
const ACCOUNTS = ["ml-pipeline", "ml-pipeline-ui", "argo", "pipeline-runner"];

export function secureBundledStore(
  objects: readonly Manifest[],
  settings: PipelinesConfig,
  credentials: Credentials,
): void {
  const { objectStoreAccessKey: id, objectStoreSecretKey: key } = settings;
  const home = { secret: mustFind(objects, "Secret", SECRET), server: serverOf(objects, /^(seaweedfs|minio)/) };
  credentials.generate("pipelines", "accessKey", { ...home, key: "accesskey" }, id, {
    length: 20,
    field: "objectStoreAccessKey",
  });
  credentials.generate("pipelines", "secretKey", { ...home, key: "secretkey" }, key, {
    length: 40,
    field: "objectStoreSecretKey",
  });
  if (!id && !key) return;
  // As it starts, SeaweedFS adds the key to those that its administrator has, so an old one would go on working.
  const command = firstContainer(objects, "seaweedfs").lifecycle?.postStart?.exec?.command ?? [];
  const adding = /echo ("s3\.configure -user [\w-]+) /;
  if (!adding.test(command[2])) {
    throw new KubeflowError(
      `components.pipelines.${id ? "objectStoreAccessKey" : "objectStoreSecretKey"}: this release sets SeaweedFS's key in a way that the library does not know.`,
      "Leave it out, or use `objectStore`.",
    );
  }
  command[2] = command[2].replace(adding, `printf '%s\\n' $1 -delete -apply" $1 `);
}

/** A pod gets its cloud identity as it is created, so its template repeats the annotations, and a change restarts it. */
export function annotateAccounts(objects: readonly Manifest[], annotations: Record<string, string>): void {
  for (const name of ACCOUNTS) annotate(mustFind(objects, "ServiceAccount", name), annotations);
  for (const workload of objects.filter((each) => isLongRunning(each) && ACCOUNTS.includes(accountOf(each))))
    annotate(workload.spec.template, annotations);
}

/** Sends the artifacts of runs to Cloud Storage. Logs and uploaded pipelines stay in the bundled store. */
export function useCloudStorage(objects: readonly Manifest[], { bucket }: Given): void {
  for (const name of ["pipeline-install-config", "kfp-launcher"])
    mustFind(objects, "ConfigMap", name).data.defaultPipelineRoot = `gs://${bucket}/v2/artifacts`;
  const { data } = mustFind(objects, "ConfigMap", SCRIPT);
  data["sync.py"] = editScript(data["sync.py"] ?? "", [
    ["the minio:// pipeline root", /f"minio:\/\/\{S3_BUCKET_NAME\}/g, `f"gs://${bucket}`],
  ]);
}

function endpointOf({ host, port, secure }: Store): string {
  return host + filtered(port, secure ? "httpsPort" : "httpPort");
}

/** Points every client of the bundled SeaweedFS at an S3 store, and drops SeaweedFS. */
export function useObjectStore(objects: Manifest[], given: Given, credentials: Credentials): Manifest[] {
  const store: Store = { ...given, port: given.port ?? (given.secure ? "443" : "80") };
  const { host, port, secure, region, bucket, accessKey, secretKey } = store;
  const secret = mustFind(objects, "Secret", SECRET);
  if (accessKey && secretKey) {
    credentials.supply({ secret, key: "accesskey" }, accessKey, "components.pipelines.objectStore.accessKey");
    credentials.supply({ secret, key: "secretkey" }, secretKey, "components.pipelines.objectStore.secretKey");
  } else emptyKeys(objects);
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
      if (!accessKey) Object.assign(s3, { accessKeySecret: undefined, secretKeySecret: undefined, useSDKCreds: true });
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
      ...(accessKey && {
        AWS_ACCESS_KEY_ID: fromSecret(SECRET, "accesskey"),
        AWS_SECRET_ACCESS_KEY: fromSecret(SECRET, "secretkey"),
      }),
    },
    "kubeflow-pipelines-profile-controller": {
      ...{ AWS_ENDPOINT_URL: undefined, S3_ENDPOINT_URL: `${secure ? "https" : "http"}://${endpointOf(store)}` },
      ...{ AWS_REGION: region, OBJECT_STORE_HOST: host },
    },
  };
  for (const [deployment, variables] of Object.entries(environments)) {
    for (const [name, value] of Object.entries(variables)) setEnv(firstContainer(objects, deployment), name, value);
  }
  const { data } = mustFind(objects, "ConfigMap", SCRIPT);
  data["sync.py"] = rewriteProfileScript(data["sync.py"] ?? "", store);
  return without(objects, /seaweedfs|^minio-service$/).filter((object) => accessKey || object !== secret);
}

/** Each of these programs falls back on its pod's cloud identity when the key is empty. Unset, it has a built-in one. */
function emptyKeys(objects: readonly Manifest[]): void {
  for (const container of objects.flatMap((object) => podSpecOf(object).containers)) {
    const keys = (container.env ?? []).filter(({ valueFrom }) => valueFrom?.secretKeyRef?.name === SECRET);
    for (const { name } of keys) setEnv(container, name, "");
  }
}

function launcherProviders(store: Store): string {
  const { secure, region } = store;
  const secretRef = { secretName: SECRET, accessKeyKey: "accesskey", secretKeyKey: "secretkey" };
  const credentials = store.accessKey ? { fromEnv: false, secretRef } : { fromEnv: true };
  return JSON.stringify({ s3: { default: { endpoint: endpointOf(store), disableSSL: !secure, region, credentials } } });
}

/**
 * The script that sets up each profile has the bundled store built in, and asks it for a key for each namespace. With
 * another store every profile gets the one key that was given, or none, and the bucket's lifecycle rules are left alone.
 */
export function rewriteProfileScript(script: string, store: Store): string {
  const sharedKey =
    '{"AccessKey": {"AccessKeyId": os.environ["AWS_ACCESS_KEY_ID"], "SecretAccessKey": os.environ["AWS_SECRET_ACCESS_KEY"]}}';
  const keyless: Edit[] = [
    [
      "Argo's accessKeySecret",
      /"accessKeySecret": *\{[^{}]*\},\s*"secretKeySecret": *\{[^{}]*\}/g,
      '"useSDKCreds": True',
    ],
  ];
  return editScript(script, [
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
    ...(store.accessKey ? [] : keyless),
  ]);
}

/** What is looked for, as an error names it, its pattern, and what takes its place. */
type Edit = [string, RegExp, string];

function editScript(script: string, edits: readonly Edit[]): string {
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
