const safe = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };

function pod({ context = {}, container = {}, podContext = {}, ...spec }: any = {}) {
  return {
    securityContext: { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" }, ...podContext },
    containers: [{ name: "main", image: "example.com/main:1", securityContext: { ...safe, ...context }, ...container }],
    ...spec,
  };
}

/** Pods, each with the strictest level of Pod Security that admits it. A cluster test holds these against Kubernetes. */
export const PODS: [string, string, any][] = [
  ["nothing", "restricted", pod()],
  ["NET_BIND_SERVICE", "restricted", pod({ context: { capabilities: { drop: ["ALL"], add: ["NET_BIND_SERVICE"] } } })],
  ["a safe sysctl", "restricted", pod({ podContext: { sysctls: [{ name: "net.ipv4.tcp_syncookies", value: "1" }] } })],
  ["an emptyDir", "restricted", pod({ volumes: [{ name: "v", emptyDir: {} }] })],
  ["no seccomp profile", "baseline", pod({ podContext: { seccompProfile: undefined } })],
  ["no runAsNonRoot", "baseline", pod({ podContext: { runAsNonRoot: undefined } })],
  ["root on the pod alone", "baseline", pod({ podContext: { runAsUser: 0 }, context: { runAsUser: 1 } })],
  ["root on the container", "baseline", pod({ context: { runAsUser: 0 } })],
  ["privilege escalation", "baseline", pod({ context: { allowPrivilegeEscalation: undefined } })],
  ["its capabilities kept", "baseline", pod({ context: { capabilities: {} } })],
  ["CHOWN", "baseline", pod({ context: { capabilities: { drop: ["ALL"], add: ["CHOWN"] } } })],
  ["an NFS volume", "baseline", pod({ volumes: [{ name: "v", nfs: { server: "nfs", path: "/" } }] })],
  ["a bare init container", "baseline", pod({ initContainers: [{ name: "init", image: "example.com/init:1" }] })],
  ["NET_ADMIN", "privileged", pod({ context: { capabilities: { drop: ["ALL"], add: ["NET_ADMIN"] } } })],
  ["privileged", "privileged", pod({ context: { privileged: true, allowPrivilegeEscalation: true } })],
  ["the host's network", "privileged", pod({ hostNetwork: true })],
  ["a hostPath", "privileged", pod({ volumes: [{ name: "v", hostPath: { path: "/" } }] })],
  ["a hostPort", "privileged", pod({ container: { ports: [{ containerPort: 80, hostPort: 80 }] } })],
  ["a probe of a host", "privileged", pod({ container: { livenessProbe: { tcpSocket: { host: "a", port: 80 } } } })],
  ["no seccomp filter", "privileged", pod({ context: { seccompProfile: { type: "Unconfined" } } })],
  ["an SELinux user", "privileged", pod({ context: { seLinuxOptions: { user: "root" } } })],
  ["an unsafe sysctl", "privileged", pod({ podContext: { sysctls: [{ name: "kernel.msgmax", value: "1" }] } })],
];
