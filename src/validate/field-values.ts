import {
  containersOf,
  DNS_LABEL,
  DNS_NAME,
  groupOf,
  isBuiltIn,
  isLongRunning,
  LABEL_KEY,
  LABEL_VALUE,
  parseQuantity,
  placeholdersIn,
  podTemplateOf,
  selects,
} from "../manifest";
import type {
  Labels,
  Manifest,
  Path,
  V1Container,
  V1ObjectMeta,
  V1PersistentVolumeClaim,
  V1PodSpec,
  V1ResourceRequirements,
  V1ServiceSpec,
} from "../manifest";
import type { Flaw } from "./field-types";

const MOST_DATA_BYTES = 2 ** 20;
const MOST_ANNOTATION_BYTES = 2 ** 18;
const LABEL_WORDS = "lower-case letters, digits and hyphens";
const RESOURCE_NAME = /\/|^(cpu|memory|ephemeral-storage|hugepages-.+)$/;
/** These kinds, like roles and their bindings, may have nearly any name. */
const FREELY_NAMED = /^(IPAddress|CertificateSigningRequest|ClusterTrustBundle|APIService)$/;
const PROBE_HANDLERS = ["exec", "httpGet", "tcpSocket", "grpc"] as const;

type Flaws = Generator<Flaw>;

function isLate(value: unknown): boolean {
  return placeholdersIn(JSON.stringify(value) ?? "").length > 0;
}

function* unless(isRight: unknown, path: Path, cause: string): Flaws {
  if (!isRight) yield { path, cause };
}

function* matching(value: unknown, pattern: RegExp, path: Path, expected: string): Flaws {
  if (value !== undefined && !isLate(value)) yield* unless(pattern.test(String(value)), path, `must be ${expected}.`);
}

function* oneOf(value: unknown, choices: string[], path: Path): Flaws {
  yield* matching(value || undefined, new RegExp(`^(${choices.join("|")})$`), path, `one of ${choices.join(", ")}`);
}

function* port(value: unknown, path: Path): Flaws {
  if (typeof value === "number") yield* unless(value >= 1 && value <= 65535, path, "must be from 1 to 65535.");
}

function bytesOf(...maps: (object | undefined)[]): number {
  return Buffer.byteLength(maps.flatMap((map) => Object.values(map ?? {})).join(""));
}

function* labels(map: Labels | undefined, path: Path): Flaws {
  for (const [key, value] of Object.entries(map ?? {})) {
    yield* matching(key, LABEL_KEY, [...path, key], "a key such as example.com/name");
    yield* matching(value ?? "", LABEL_VALUE, [...path, key], "63 at most of letters, digits, '-', '_' and '.'");
  }
}

function* metadata({ labels: own, annotations }: V1ObjectMeta, path: Path): Flaws {
  yield* labels(own, [...path, "labels"]);
  for (const key of Object.keys(annotations ?? {}))
    yield* matching(key.toLowerCase(), LABEL_KEY, [...path, "annotations", key], "a key such as example.com/name");
  yield* unless(bytesOf(annotations) <= MOST_ANNOTATION_BYTES, [...path, "annotations"], "must be 256 KiB at most.");
}

function* resources({ requests = {}, limits = {} }: V1ResourceRequirements, path: Path): Flaws {
  for (const name of Object.keys({ ...requests, ...limits })) {
    const [request, limit] = [requests[name], limits[name]].map(parseQuantity);
    const at = [...path, name in requests ? "requests" : "limits", name];
    yield* matching(name, RESOURCE_NAME, at, "cpu, memory, ephemeral-storage, or a name with a domain");
    yield* unless(!(request > limit), at, "is more than its limit. Set both.");
    // For an extended resource, such as a GPU, the API server demands that the request equals the limit.
    if (name.includes("/") && name in requests && !isLate([requests[name], limits[name]]))
      yield* unless(request === limit, at, "must have a limit that is equal to it.");
  }
}

function* container(each: V1Container, volumes: (string | undefined)[], path: Path): Flaws {
  yield* matching(each.name ?? "", DNS_LABEL, [...path, "name"], LABEL_WORDS);
  yield* oneOf(each.imagePullPolicy, ["Always", "IfNotPresent", "Never"], [...path, "imagePullPolicy"]);
  yield* resources(each.resources ?? {}, [...path, "resources"]);
  for (const [at, { name, value, valueFrom }] of (each.env ?? []).entries()) {
    yield* unless(name, [...path, "env", at, "name"], "is required.");
    if (value && valueFrom)
      yield { path: [...path, "env", at], cause: "has both value and valueFrom. Set the old one to null." };
  }
  for (const [at, { containerPort = 0 }] of (each.ports ?? []).entries())
    yield* port(containerPort, [...path, "ports", at, "containerPort"]);
  for (const [at, { name }] of (each.volumeMounts ?? []).entries())
    if (!volumes.includes(name) && !isLate([name, volumes]))
      yield { path: [...path, "volumeMounts", at, "name"], cause: "is not a volume of this pod." };
  for (const probe of ["livenessProbe", "readinessProbe", "startupProbe"] as const) {
    if (!each[probe] || isLate(each[probe])) continue;
    const count = PROBE_HANDLERS.filter((handler) => each[probe]?.[handler]).length;
    yield* unless(count === 1, [...path, probe], `must have exactly one of ${PROBE_HANDLERS.join(", ")}.`);
  }
}

function* pod(spec: V1PodSpec, claims: V1PersistentVolumeClaim[], path: Path): Flaws {
  const volumes = [...(spec.volumes ?? []), ...claims.map((claim) => claim.metadata)].map((volume) => volume?.name);
  const all = containersOf(spec);
  const others = all.filter(({ image }) => image).map(({ name }) => name);
  yield* unless(spec.containers?.length, [...path, "containers"], "must have a container.");
  for (const list of ["initContainers", "containers"] as const) {
    for (const [at, each] of (spec[list] ?? []).entries()) {
      const hint =
        others.length > 0 ? ` If it is meant to change another container, name one of ${others.join(", ")}.` : "";
      yield* unless(each.image, [...path, list, at, "image"], `is required.${hint}`);
      if (all.find(({ name }) => name === each.name) !== each)
        yield { path: [...path, list, at, "name"], cause: "is another container's too." };
      yield* container(each, volumes, [...path, list, at]);
    }
  }
  yield* labels(spec.nodeSelector, [...path, "nodeSelector"]);
  for (const [at, { effect, tolerationSeconds }] of (spec.tolerations ?? []).entries()) {
    const where = [...path, "tolerations", at, "effect"];
    yield* oneOf(effect, ["NoSchedule", "PreferNoSchedule", "NoExecute"], where);
    if (tolerationSeconds !== undefined)
      yield* matching(effect ?? "", /^NoExecute$/, where, "NoExecute, with tolerationSeconds");
  }
}

function* workload(object: Manifest): Flaws {
  const template = podTemplateOf(object);
  if (!template) return;
  const { kind, spec } = object;
  const path = kind === "Pod" ? [] : ["spec", ...(spec.jobTemplate ? ["jobTemplate", "spec"] : []), "template"];
  if (kind !== "Pod") yield* metadata(template.metadata ?? {}, [...path, "metadata"]);
  yield* pod(template.spec, spec.volumeClaimTemplates ?? [], [...path, "spec"]);
  if (!isLongRunning(object)) return;
  yield* unless(!(spec.replicas < 0), ["spec", "replicas"], "must not be negative.");
  yield* oneOf(template.spec.restartPolicy, ["Always"], [...path, "spec", "restartPolicy"]);
  const isSelected = spec.selector && selects(spec.selector, template.metadata?.labels);
  if (!isSelected && !isLate([spec.selector, template.metadata?.labels]))
    yield { path: ["spec", "selector"], cause: "must select the labels of its own pod template." };
  yield* oneOf(spec.strategy?.type, ["Recreate", "RollingUpdate"], ["spec", "strategy", "type"]);
  if (spec.strategy?.type === "Recreate" && spec.strategy.rollingUpdate)
    yield { path: ["spec", "strategy", "rollingUpdate"], cause: "must be null with the type Recreate." };
}

function* service({ type = "ClusterIP", ports = [] }: V1ServiceSpec): Flaws {
  yield* oneOf(type, ["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"], ["spec", "type"]);
  for (const [at, each] of ports.entries()) {
    const path = ["spec", "ports", at];
    yield* port(each.port ?? 0, [...path, "port"]);
    yield* unless(each.name || ports.length === 1, [...path, "name"], "is required where there are several ports.");
    if (each.nodePort && type === "ClusterIP")
      yield { path: [...path, "nodePort"], cause: "needs the type NodePort or LoadBalancer." };
  }
}

function* content({ kind, data, stringData, binaryData }: Manifest): Flaws {
  for (const [field, map] of Object.entries({ data, stringData, binaryData })) {
    for (const [key, value] of Object.entries(map ?? {})) {
      yield* matching(key, /^[-.\w]{1,253}$/, [field, key], "a key of letters, digits, '-', '_' and '.'");
      if (kind === "Secret" && field === "data" && !isLate(value)) {
        const text = String(value ?? "").replace(/[\r\n]/g, "");
        const isBase64 = text.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(text);
        yield* unless(isBase64, [field, key], "must be base64. Put plain text under stringData.");
      }
    }
  }
  if (kind === "ConfigMap") yield* unless(bytesOf(data) <= MOST_DATA_BYTES, ["data"], "must be 1 MiB at most.");
}

/** The API server's commonest reasons to refuse an object whose fields all have the right types. */
export function* valueFlaws(object: Manifest): Flaws {
  const { kind, metadata: own } = object;
  const isCore = object.apiVersion === "v1";
  const isLabel = isCore && (kind === "Namespace" || kind === "Service");
  const expected = isLabel ? "63 at most of lower-case letters, digits and hyphens" : "a lower-case DNS name";
  if (groupOf(object) !== "rbac.authorization.k8s.io" && !FREELY_NAMED.test(kind))
    yield* matching(own.name, isLabel ? DNS_LABEL : DNS_NAME, ["metadata", "name"], expected);
  yield* matching(own.namespace || undefined, DNS_LABEL, ["metadata", "namespace"], LABEL_WORDS);
  yield* metadata(own, ["metadata"]);
  if (!isBuiltIn(object)) return;
  yield* workload(object);
  if (kind === "Service") yield* service(object.spec ?? {});
  if (kind === "ConfigMap" || kind === "Secret") yield* content(object);
  const { resources, minReplicas, maxReplicas } = object.spec ?? {};
  if (kind === "PersistentVolumeClaim" && parseQuantity(resources?.requests?.storage) <= 0)
    yield { path: ["spec", "resources", "requests", "storage"], cause: "must be more than zero." };
  if (kind === "HorizontalPodAutoscaler" && minReplicas > maxReplicas)
    yield { path: ["spec", "minReplicas"], cause: "is more than maxReplicas." };
}
