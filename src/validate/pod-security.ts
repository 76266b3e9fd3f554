import { containersOf, idOf, podTemplateOf } from "../manifest";
import type { Manifest, V1Container, V1PodSpec, V1SecurityContext } from "../manifest";
import type { ObjectIndex } from "../plan/object-index";
import { injectedContainersOf } from "./sidecar";

const ENFORCE = "pod-security.kubernetes.io/enforce";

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
  pod: Record<string, (spec: V1PodSpec) => unknown>;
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
  workload: Manifest;
  level: string;
  reasons: string[];
}

/** The workloads whose pods their namespace would refuse, once the mesh has added its containers. */
export function podSecurityViolations(objects: readonly Manifest[], index: ObjectIndex): Violation[] {
  return objects.flatMap((workload) => {
    const spec = podTemplateOf(workload)?.spec;
    if (!spec) return [];
    const level = index.namespaceLabels(workload.metadata.namespace ?? "default")[ENFORCE];
    const standard = STANDARDS[level];
    if (!standard) return [];
    const broken = (subject: string, container: V1Container): string[] =>
      Object.entries(standard.container)
        .filter(([, test]) => test({ ...spec.securityContext, ...container.securityContext }, container))
        .map(([text]) => `${subject} ${container.name} ${text}`);
    const reasons = [
      ...Object.entries(standard.pod).flatMap(([text, test]) => (test(spec) ? [`the pod ${text}`] : [])),
      ...containersOf(spec).flatMap((container) => broken("the container", container)),
      ...injectedContainersOf(workload, index).flatMap((container) => broken("the injected", container)),
    ];
    return reasons.length > 0 ? [{ workload, level, reasons }] : [];
  });
}

export function describeViolation({ workload, level, reasons }: Violation): { problem: string; fix: string } {
  return {
    problem: `The pods of ${idOf(workload)} would be refused by Pod Security \`${level}\`: ${reasons.join("; ")}.`,
    fix: `Correct the pod's securityContext, or change the namespace's label ${ENFORCE}.`,
  };
}
