// The programs that the library puts into pods. Each is a file in its component's `runtime` folder.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  type Manifest,
  podSpecOf,
  setEnv,
  type V1Container,
  type V1ContainerPort,
  type V1SecurityContext,
} from "../../manifest";
import { POD_DEFAULTS } from "../../transform/pod-security";

export const GUARD_FOLDER = "/etc/guard";
/** For the library's own servers. */
export const NODE_IMAGE = "docker.io/library/node:22.20.0-alpine";

/** The package holds the `runtime` folders beside `dist`, as the repository does. */
export function programOf(component: string, file: string): string {
  return readFileSync(join(__dirname, "../../../src/components", component, "runtime", file), "utf8");
}

/** A filter for Envoy, which can call `peer_of` to learn who its caller is. */
export function filterOf(component: string, file: string): string {
  return `local peer_of = (function()\n${programOf("base", "peer.lua")}end)()\n${programOf(component, file)}`;
}

/** Several files, as the data of a ConfigMap. In a pod they share one folder with those of `base`. */
export function programsOf(component: string, ...files: string[]): Record<string, string> {
  return Object.fromEntries(files.map((file) => [file, programOf(component, file)]));
}

/** Has Node load a component's script before the server that a workload runs. Returns the ConfigMap to add. */
export function guardNodeServer(server: Manifest, component: string, script: string): Manifest {
  const pod = podSpecOf(server);
  const [app] = pod.containers;
  const metadata = { name: `${server.metadata.name}-guard`, namespace: server.metadata.namespace };
  (pod.volumes ??= []).push({ name: "guard", configMap: { name: metadata.name } });
  (app.volumeMounts ??= []).push({ name: "guard", mountPath: GUARD_FOLDER, readOnly: true });
  const options = app.env?.find(({ name }) => name === "NODE_OPTIONS")?.value ?? "";
  setEnv(app, "NODE_OPTIONS", `${options} --require ${GUARD_FOLDER}/${script}`.trim());
  const data = { ...programsOf("base", "guard.cjs"), ...programsOf(component, script) };
  return { apiVersion: "v1", kind: "ConfigMap", metadata, data };
}

/** The part of a container that runs a script with Node. */
export function nodeProgram(script: string, variables: Readonly<Record<string, string>>): Partial<V1Container> {
  const env = [
    ...Object.entries(variables).map(([name, value]) => ({ name, value })),
    { name: "POD_IP", valueFrom: { fieldRef: { fieldPath: "status.podIP" } } },
  ];
  const resources = { requests: { cpu: "10m", memory: "64Mi" } };
  return { image: NODE_IMAGE, command: ["node", script], env, resources };
}

/** For a container that runs one of these programs. */
export function confined(): V1SecurityContext {
  return { ...structuredClone(POD_DEFAULTS.container), runAsUser: POD_DEFAULTS.user, readOnlyRootFilesystem: true };
}

export interface NodeProgram {
  /** Its container's name. With `.cjs`, the one of `files` to run. */
  readonly name: string;
  readonly port: V1ContainerPort;
  /** They may use guard.cjs and kubernetes.cjs of `base`. */
  readonly files: Readonly<Record<string, string>>;
  /** It finds them as JSON in the variable SETTINGS. */
  readonly settings: object;
}

/** Runs a server beside a workload's own program, and with its rights. Returns the ConfigMap to add. */
export function addNodeProgram(workload: Manifest, { name, port, files, settings }: NodeProgram): Manifest {
  const pod = podSpecOf(workload);
  const metadata = { name: `${workload.metadata.name}-${name}`, namespace: workload.metadata.namespace };
  pod.containers.push({
    name,
    ...nodeProgram(`/etc/${name}/${name}.cjs`, { SETTINGS: JSON.stringify(settings) }),
    ports: [port],
    readinessProbe: { tcpSocket: { port: port.containerPort }, periodSeconds: 2 },
    securityContext: confined(),
    volumeMounts: [{ name, mountPath: `/etc/${name}`, readOnly: true }],
  });
  (pod.volumes ??= []).push({ name, configMap: { name: metadata.name } });
  const data = { ...programsOf("base", "guard.cjs", "kubernetes.cjs"), ...files };
  return { apiVersion: "v1", kind: "ConfigMap", metadata, data };
}

/** Has a workload's own program listen on another port. */
export type ListenOn = (port: number, program: V1Container) => void;

/** For a program that has a flag for its port. */
export function byFlag(flag: string): ListenOn {
  return (port, program) => {
    program.args = [...(program.args ?? []).filter((arg) => !arg.startsWith(`${flag}=`)), `${flag}=${port}`];
  };
}

/** Moves a workload's own program to the port `behind`, so that another container can take the port `declared`. */
export function vacatePort(
  workload: Manifest,
  port: number,
  listenOn: ListenOn,
): { declared: V1ContainerPort; behind: number } {
  const [program] = podSpecOf(workload).containers;
  const behind = port + 1;
  listenOn(behind, program);
  // A Service may find the port by its name.
  const declared = program.ports?.find(({ containerPort }) => containerPort === port) ?? { containerPort: port };
  program.ports = [...(program.ports ?? []).filter((each) => each !== declared), { containerPort: behind }];
  return { declared, behind };
}
