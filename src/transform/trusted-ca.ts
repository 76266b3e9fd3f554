import { rootCertificates } from "node:tls";
import { type Manifest, podSpecOf, setEnv, type V1Container, type V1Volume, type V1VolumeMount } from "../manifest";

/** The name of the volume, and of the ConfigMap in a user's namespace. */
export const TRUSTED_CA = "trusted-ca";
export const CA_FOLDER = "/etc/kubeflow/trusted-ca";
export const CA_FILE = `${CA_FOLDER}/ca.crt`;

export function caConfigMap(name: string, namespace: string | undefined, pem: string): Manifest {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace }, data: { "ca.crt": pem } };
}

export function caVolume(name: string, optional?: boolean): V1Volume {
  return { name: TRUSTED_CA, configMap: { name, ...(optional && { optional }) } };
}

/** Go and Node add these to the CAs that their image has. `root` is where the container sees the mount, if not at `/`. */
export function nameCa(container: V1Container, root = ""): void {
  setEnv(container, "SSL_CERT_DIR", `/etc/ssl/certs:${root}${CA_FOLDER}`);
  setEnv(container, "NODE_EXTRA_CA_CERTS", root + CA_FILE);
}

/** Python's clients take this file in place of the CAs that they come with, so it must hold the public ones too. */
export function nameBundle(container: V1Container, file: string): void {
  for (const name of ["REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"]) setEnv(container, name, file);
}

/** These certificates after Mozilla's, as Node ships them. */
export function withPublicCas(pem: string): string {
  return [...rootCertificates, pem].join("\n");
}

export function caMount(): V1VolumeMount {
  return { name: TRUSTED_CA, mountPath: CA_FOLDER, readOnly: true };
}

export function mountCa(container: V1Container): void {
  container.volumeMounts = [...(container.volumeMounts ?? []), caMount()];
  nameCa(container);
}

/** Makes a workload trust these certificates, and returns the ConfigMap that holds them. */
export function trustCa(workload: Manifest, pem: string): Manifest {
  const name = `${workload.metadata.name}-${TRUSTED_CA}`;
  const spec = podSpecOf(workload);
  spec.volumes = [...(spec.volumes ?? []), caVolume(name)];
  spec.containers.forEach(mountCa);
  return caConfigMap(name, workload.metadata.namespace, pem);
}
