import { editEmbeddedJson, type Manifest } from "../../manifest";
import { nameBundle, withPublicCas } from "../../transform/trusted-ca";

const SOURCE = "kserve-trusted-ca";
/** KServe's controller copies the bundle into each model's namespace under this name, and reads it under this key. */
const COPY = "global-ca-bundle";
const KEY = "cabundle.crt";
const USUAL_FOLDER = "/etc/ssl/custom-certs";

/**
 * Has the storage initializer and the request logger trust the CA, and returns the ConfigMap that holds it. Both take
 * KServe's bundle in place of their image's CAs, so it holds the public ones too.
 */
export function trustCaInModels(objects: readonly Manifest[], config: Manifest, pem: string): Manifest {
  editEmbeddedJson(config.data, "storageInitializer", (initializer) => {
    initializer.caBundleConfigMapName = SOURCE;
    const folder: string = (initializer.caBundleVolumeMountPath ||= USUAL_FOLDER);
    // By itself the initializer uses the bundle only for S3, and not for HTTPS, Hugging Face, Azure or Cloud Storage.
    for (const { kind, spec } of objects)
      if (kind === "ClusterStorageContainer" && spec.workloadType !== "localModelDownloadJob")
        nameBundle(spec.container, `${folder}/${KEY}`);
  });
  editEmbeddedJson(config.data, "logger", (logger) => Object.assign(logger, { caBundle: COPY, caCertFile: KEY }));
  const metadata = { name: SOURCE, namespace: config.metadata.namespace };
  return { apiVersion: "v1", kind: "ConfigMap", metadata, data: { [KEY]: withPublicCas(pem) } };
}
