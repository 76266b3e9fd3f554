import {
  containersOf,
  groupBy,
  groupOf,
  idOf,
  isPlainObject,
  namespaceLabelsOf,
  podTemplateOf,
  unique,
  visitPodSources,
} from "../manifest";
import type { Manifest, PodFiles, PodSource, V1Container, V1PodSpec, V1SecurityContext } from "../manifest";
import type { ObjectIndex } from "../plan/object-index";
import { DEFAULTS_WEBHOOK, ENFORCE, POD_DEFAULTS } from "../transform/pod-security";
import { injectedContainersOf } from "./sidecar";

const words = (text: string): string[] => text.split(" ");
const BASELINE_CAPABILITIES = words(
  "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT",
);
const SAFE_SYSCTL =
  /^(kernel\.shm_rmid_forced|net\.ipv4\.(ip_local_(port_range|reserved_ports)|ip_unprivileged_port_start|ping_group_range|tcp_(syncookies|keepalive_(time|intvl|probes)|fin_timeout|[rw]mem)))$/;
const SAFE_SELINUX_TYPE = /^(container(_init|_kvm|_engine)?_t)?$/;
const RESTRICTED_VOLUMES = words(
  "configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret",
);

/** What a level of the Pod Security Standards forbids, each as the words that describe it and a test. */
interface Standard {
  pod: Record<string, (spec: Partial<V1PodSpec>) => unknown>;
  /** `context` is the container's security context over the pod's. */
  container: Record<string, (context: V1SecurityContext, container: V1Container) => unknown>;
}

const BASELINE: Standard = {
  pod: {
    "shares a namespace of the host": ({ hostNetwork, hostPID, hostIPC }) => hostNetwork || hostPID || hostIPC,
    "has a hostPath volume": ({ volumes }) => volumes?.some(({ hostPath }) => hostPath),
    "sets an unsafe sysctl": ({ securityContext }) =>
      securityContext?.sysctls?.some(({ name }) => !SAFE_SYSCTL.test(name)),
  },
  container: {
    "is privileged": ({ privileged, windowsOptions }) => privileged || windowsOptions?.hostProcess,
    "adds a capability beyond the default ones": ({ capabilities }) =>
      capabilities?.add?.some((name) => !BASELINE_CAPABILITIES.includes(name)),
    "has a hostPort": (_, { ports }) => ports?.some(({ hostPort }) => hostPort),
    "names a host in a probe or a hook": (_, { livenessProbe, readinessProbe, startupProbe, lifecycle }) =>
      [livenessProbe, readinessProbe, startupProbe, lifecycle?.postStart, lifecycle?.preStop].some(
        (handler) => handler?.httpGet?.host || handler?.tcpSocket?.host,
      ),
    "is Unconfined": ({ seccompProfile, appArmorProfile }) =>
      [seccompProfile?.type, appArmorProfile?.type].includes("Unconfined"),
    "sets its own seLinuxOptions": ({ seLinuxOptions: { user, role, type = "" } = {} }) =>
      user || role || !SAFE_SELINUX_TYPE.test(type),
    "has an unmasked procMount": ({ procMount }) => procMount === "Unmasked",
  },
};

const RESTRICTED: Standard = {
  pod: {
    ...BASELINE.pod,
    "has a volume of a restricted type": ({ volumes }) =>
      volumes?.flatMap(Object.keys).some((key: string) => !["name", "hostPath", ...RESTRICTED_VOLUMES].includes(key)),
    "asks to run as root": ({ securityContext }) =>
      securityContext?.runAsUser === 0 || securityContext?.runAsNonRoot === false,
  },
  container: {
    ...BASELINE.container,
    "does not set allowPrivilegeEscalation to false": ({ allowPrivilegeEscalation }) =>
      allowPrivilegeEscalation !== false,
    "does not set runAsNonRoot": ({ runAsNonRoot }) => runAsNonRoot !== true,
    "runs as user 0": ({ runAsUser }) => runAsUser === 0,
    "has no seccompProfile": ({ seccompProfile }) => !seccompProfile?.type,
    "does not drop ALL capabilities": ({ capabilities }) => !capabilities?.drop?.includes("ALL"),
    "adds a capability other than NET_BIND_SERVICE": ({ capabilities }) =>
      capabilities?.add?.some((name) => name !== "NET_BIND_SERVICE"),
  },
};

const STANDARDS: Record<string, Standard | undefined> = { baseline: BASELINE, restricted: RESTRICTED };

export interface Violation {
  /** A workload, or an object that holds a template from which a controller makes users' pods. */
  workload: Manifest;
  level: string;
  reasons: string[];
  /** For a template, the declared profiles in which it cannot run. */
  profiles?: string[];
}

function levelOf(namespace: string, index: ObjectIndex): string {
  return namespaceLabelsOf(index.makerOf(namespace)[0])[ENFORCE] ?? index.namespaceLabels(namespace)[ENFORCE];
}

/** Why a namespace would refuse a pod, after the webhook of restricted profiles has filled in what it leaves unset. */
function reasonsIn(
  namespace: string,
  { spec, containers }: Pick<PodSource, "spec" | "containers">,
  injected: readonly V1Container[],
  index: ObjectIndex,
): string[] {
  const level = levelOf(namespace, index);
  const standard = STANDARDS[level];
  if (!standard) return [];
  const isFilled =
    level === "restricted" &&
    index.makerOf(namespace).length > 0 &&
    index.matching(`MutatingWebhookConfiguration/${DEFAULTS_WEBHOOK}`).length > 0;
  const defaults: V1SecurityContext = isFilled ? POD_DEFAULTS.container : {};
  const broken = (subject: string, container: V1Container): string[] => {
    const capabilities = { ...defaults.capabilities, ...container.securityContext?.capabilities };
    const context = { ...defaults, ...spec?.securityContext, ...container.securityContext, capabilities };
    return Object.entries(standard.container)
      .filter(([, test]) => test(context, container))
      .map(([text]) => `${subject} ${container.name ?? "of each pod"} ${text}`);
  };
  return [
    ...Object.entries(standard.pod).flatMap(([text, test]) => (test(spec ?? {}) ? [`the pod ${text}`] : [])),
    ...containers.filter(isPlainObject).flatMap((container) => broken("the container", container)),
    ...injected.flatMap((container) => broken("the injected", container)),
  ];
}

/** The workloads whose pods their namespace would refuse, once the mesh has added its containers. */
export function podSecurityViolations(objects: readonly Manifest[], index: ObjectIndex): Violation[] {
  return objects.flatMap((workload) => {
    const spec = podTemplateOf(workload)?.spec;
    if (!spec) return [];
    const { namespace = "default" } = workload.metadata;
    const source = { spec, containers: containersOf(spec) };
    const reasons = reasonsIn(namespace, source, injectedContainersOf(workload, index), index);
    return reasons.length > 0 ? [{ workload, level: levelOf(namespace, index), reasons }] : [];
  });
}

/** Whether every profile's pods may be made from it, as from a cluster's runtime or a component's ConfigMap. */
function servesEveryProfile(object: Manifest, index: ObjectIndex): boolean {
  return object.kind === "ConfigMap"
    ? !index.ownerOf(object).isUsers
    : (index.facts.clusterScoped ?? []).includes(`${groupOf(object)}/${object.kind}`);
}

/** The templates whose pods a declared profile would refuse: runtimes, trials, and custom resources in the profile. */
export function templateViolations(objects: readonly Manifest[], index: ObjectIndex, podFiles: PodFiles): Violation[] {
  const declared = Object.keys(index.facts.namespaceMakers)
    .flatMap((groupAndKind) => index.ofKind(groupAndKind.split("/")[1]))
    .map(({ metadata }) => metadata.name);
  const byLevel = groupBy(declared, (name) => levelOf(name, index));
  const levelsOf = (object: Manifest): [string, string[]][] => {
    const { namespace } = object.metadata;
    if (namespace && index.makerOf(namespace).length > 0)
      return object.kind === "ConfigMap" ? [] : [[levelOf(namespace, index), [namespace]]];
    return servesEveryProfile(object, index) ? [...byLevel] : [];
  };
  return objects.flatMap((workload) =>
    levelsOf(workload).flatMap(([level, profiles]) => {
      const reasons: string[] = [];
      const judge = (source: PodSource): void => {
        if (!source.isWorkload) reasons.push(...reasonsIn(profiles[0], source, [], index));
      };
      visitPodSources(workload, judge, podFiles);
      return reasons.length > 0 ? [{ workload, level, reasons: unique(reasons), profiles }] : [];
    }),
  );
}

/** Hundreds of profiles may have one level. */
const MOST_NAMED = 3;

function describeProfiles(names: readonly string[]): string {
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "";
  return `the profile${names.length > 1 ? "s" : ""} ${names.slice(0, MOST_NAMED).join(", ")}${more}`;
}

export function describeViolation({ workload, level, reasons, profiles }: Violation): { problem: string; fix: string } {
  const where = profiles ? ` in ${describeProfiles(profiles)}` : "";
  return {
    problem: `The pods of ${idOf(workload)} would be refused by Pod Security \`${level}\`${where}: ${reasons.join("; ")}.`,
    fix: `Correct the pod's securityContext, or change the ${profiles ? "profile" : "namespace"}'s label ${ENFORCE}.`,
  };
}
