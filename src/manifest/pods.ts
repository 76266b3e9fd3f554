import { isBuiltIn } from "./kinds";
import type {
  V1ConfigMapEnvSource,
  V1Container,
  V1EnvFromSource,
  V1EnvVar,
  V1EnvVarSource,
  V1ObjectMeta,
  V1PodSpec,
  V1SecretVolumeSource,
} from "./kubernetes";
import type { Manifest } from "./manifest";

export interface PodTemplate {
  metadata?: V1ObjectMeta;
  spec: V1PodSpec;
}

/** The pods that a built-in workload creates as soon as it exists. */
export function podTemplateOf(object: Manifest): PodTemplate | undefined {
  if (!isBuiltIn(object)) return undefined;
  if (object.kind === "Pod") return { metadata: object.metadata, spec: object.spec };
  const template = (object.spec?.jobTemplate ?? object).spec?.template;
  return template?.spec ? template : undefined;
}

/** A spec with no containers for an object that makes no pods. */
export function podSpecOf(object: Manifest): V1PodSpec {
  return podTemplateOf(object)?.spec ?? { containers: [] };
}

/** Whether the object keeps pods running, and rolls them when its template changes. */
export function isLongRunning(object: Manifest): boolean {
  return object.apiVersion === "apps/v1" && ["Deployment", "StatefulSet", "DaemonSet"].includes(object.kind);
}

export function containersOf(spec: Partial<V1PodSpec>): V1Container[] {
  return [...(spec.initContainers ?? []), ...(spec.containers ?? [])];
}

/** The number of the port that a workload's containers declare under this name. */
export function containerPortOf(workload: Manifest, name: string): number | undefined {
  const ports = containersOf(podSpecOf(workload)).flatMap((container) => container.ports ?? []);
  return ports.find((port) => port.name === name)?.containerPort;
}

type Source = V1ConfigMapEnvSource & Pick<V1SecretVolumeSource, "secretName"> & { claimName?: string };

export interface Reference {
  kind: "ConfigMap" | "Secret" | "PersistentVolumeClaim";
  name: string;
  use: "mounts" | "reads" | "pulls images with";
  optional: boolean;
}

/** Every ConfigMap, Secret and claim that a pod names. */
export function referencesOf(spec: V1PodSpec): Reference[] {
  const found: Reference[] = [];
  const add = (kind: Reference["kind"], use: Reference["use"], source?: Source): void => {
    const name = source?.name ?? source?.secretName ?? source?.claimName;
    if (name) found.push({ kind, name, use, optional: source?.optional === true });
  };
  for (const volume of spec.volumes ?? []) {
    for (const source of [volume, ...(volume.projected?.sources ?? [])]) {
      add("ConfigMap", "mounts", source.configMap);
      add("Secret", "mounts", source.secret);
    }
    add("PersistentVolumeClaim", "mounts", volume.persistentVolumeClaim);
  }
  for (const container of containersOf(spec)) {
    const sources: ((V1EnvFromSource & V1EnvVarSource) | undefined)[] = [
      ...(container.envFrom ?? []),
      ...(container.env ?? []).map((env) => env.valueFrom),
    ];
    for (const source of sources) {
      add("ConfigMap", "reads", source?.configMapRef ?? source?.configMapKeyRef);
      add("Secret", "reads", source?.secretRef ?? source?.secretKeyRef);
    }
  }
  for (const secret of spec.imagePullSecrets ?? []) add("Secret", "pulls images with", secret);
  return found;
}

/** Sets a variable in place, so that later `$(NAME)` references still see it. `undefined` removes it. */
export function setEnv(container: V1Container, name: string, value: string | Omit<V1EnvVar, "name"> | undefined): void {
  const env = (container.env ??= []);
  const at = env.findIndex((entry) => entry.name === name);
  const entries = value === undefined ? [] : [{ name, ...(typeof value === "string" ? { value } : value) }];
  env.splice(at < 0 ? env.length : at, 1, ...entries);
}

export function fromSecret(name: string, key: string): Omit<V1EnvVar, "name"> {
  return { valueFrom: { secretKeyRef: { name, key } } };
}
