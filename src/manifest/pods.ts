import { isBuiltIn } from "./kinds";
import type { Loose, Manifest } from "./manifest";

export interface PodTemplate {
  metadata?: Loose;
  spec: Loose;
}

/** The pods that a built-in workload creates as soon as it exists. */
export function podTemplateOf(object: Manifest): PodTemplate | undefined {
  if (!isBuiltIn(object)) return undefined;
  if (object.kind === "Pod") return object as unknown as PodTemplate;
  const template = (object.spec?.jobTemplate ?? object).spec?.template;
  return template?.spec ? template : undefined;
}

/** Whether the object keeps pods running, and rolls them when its template changes. */
export function isLongRunning(object: Manifest): boolean {
  return object.apiVersion === "apps/v1" && ["Deployment", "StatefulSet", "DaemonSet"].includes(object.kind);
}

export function containersOf(spec: Loose): Loose[] {
  return [...(spec.initContainers ?? []), ...(spec.containers ?? [])];
}

/** The number of the port that a workload's containers declare under this name. */
export function containerPortOf(workload: Manifest, name: string): number | undefined {
  const ports = containersOf(podTemplateOf(workload)?.spec ?? {}).flatMap(
    (container): Loose[] => container.ports ?? [],
  );
  return ports.find((port) => port.name === name)?.containerPort;
}

export interface Reference {
  kind: "ConfigMap" | "Secret" | "PersistentVolumeClaim";
  name: string;
  use: "mounts" | "reads" | "pulls images with";
  optional: boolean;
}

/** Every ConfigMap, Secret and claim that a pod names. */
export function referencesOf(spec: Loose): Reference[] {
  const found: Reference[] = [];
  const add = (kind: Reference["kind"], use: Reference["use"], source: Loose): void => {
    const name = source?.name ?? source?.secretName ?? source?.claimName;
    if (name) found.push({ kind, name, use, optional: source.optional === true });
  };
  for (const volume of spec.volumes ?? []) {
    for (const source of [volume, ...(volume.projected?.sources ?? [])]) {
      add("ConfigMap", "mounts", source.configMap);
      add("Secret", "mounts", source.secret);
    }
    add("PersistentVolumeClaim", "mounts", volume.persistentVolumeClaim);
  }
  for (const container of containersOf(spec)) {
    for (const source of [...(container.envFrom ?? []), ...(container.env ?? []).map((env: Loose) => env.valueFrom)]) {
      add("ConfigMap", "reads", source?.configMapRef ?? source?.configMapKeyRef);
      add("Secret", "reads", source?.secretRef ?? source?.secretKeyRef);
    }
  }
  for (const secret of spec.imagePullSecrets ?? []) add("Secret", "pulls images with", secret);
  return found;
}

/** Sets a variable in place, so that later `$(NAME)` references still see it. `undefined` removes it. */
export function setEnv(container: Loose, name: string, value: string | { valueFrom: Loose } | undefined): void {
  const env: Loose[] = (container.env ??= []);
  const at = env.findIndex((entry) => entry.name === name);
  const entries = value === undefined ? [] : [{ name, ...(typeof value === "string" ? { value } : value) }];
  env.splice(at < 0 ? env.length : at, 1, ...entries);
}

export function fromSecret(name: string, key: string): { valueFrom: Loose } {
  return { valueFrom: { secretKeyRef: { name, key } } };
}
