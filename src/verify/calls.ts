// Small servers, and pods that call them, with which `verify` tries the boundaries between profiles.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { core } from "../cluster/cluster";
import { notYet, OK } from "../cluster/poll";
import type { Labels, Manifest, V1Container } from "../manifest";
import { INJECT } from "../plan/injection";
import { shellPod, untilCondition } from "./jobs";
import type { VerifyContext } from "./step";

export interface Place {
  readonly name: string;
  readonly namespace: string;
  /** False stands for the pods of runs and jobs, which the platform starts without one. */
  readonly hasSidecar: boolean;
  readonly labels?: Labels;
  /** In place of busybox. */
  readonly image?: string;
  /** What runs the pod's script, in place of `sh -c`. */
  readonly runner?: readonly string[];
  /** What else differs in its container, such as the memory that its runner needs. */
  readonly container?: Partial<V1Container>;
}

/** What a server answers at the path `/`. */
export const GREETING = "verify's server";

function podAt({ blueprint }: VerifyContext, place: Place, script: string): Manifest {
  const { name, namespace, hasSidecar } = place;
  const { spec } = shellPod(blueprint, "main", script);
  if (place.image) spec.containers[0].image = place.image;
  if (place.runner) spec.containers[0].command = [...place.runner, script];
  Object.assign(spec.containers[0], place.container);
  const labels = { ...place.labels, app: name, ...(!hasSidecar && { [INJECT]: "false" }) };
  return { ...core("Pod"), metadata: { name, namespace, labels }, spec: { ...spec, terminationGracePeriodSeconds: 1 } };
}

/** The address of each of a Service's ports. It has no name to look up, so a failure cannot be one of DNS. */
export function urlsOf({ spec }: Manifest, ports: readonly number[]): string[] {
  return ports.map((port) => `http://${spec.clusterIP}:${port}/`);
}

/** Starts a web server on these ports, behind a Service of the same name, and returns their addresses. */
export function startServer(context: VerifyContext, place: Place, ports: readonly number[]): Promise<string[]> {
  const listeners = ports.map((port) => `httpd -p ${port} -h /tmp`).join("; ");
  return serve(context, place, ports, `echo "${GREETING}" >/tmp/index.html; ${listeners}; sleep 3600`);
}

/** Starts a pod and a Service that hand each connection on, so that what is forwarded to them comes from that place. */
export async function startRelay(context: VerifyContext, place: Place, host: string, port: number): Promise<void> {
  await serve(context, place, [port], `exec nc -ll -p ${port} -e nc ${host} ${port}`);
}

async function serve(
  context: VerifyContext,
  place: Place,
  ports: readonly number[],
  script: string,
): Promise<string[]> {
  const { name, namespace } = place;
  const pod = podAt(context, place, script);
  const spec = { selector: { app: name }, ports: ports.map((port) => ({ name: `http-${port}`, port })) };
  const service = await context.scratch.create({ ...core("Service"), metadata: { name, namespace }, spec });
  await untilCondition(context, await context.scratch.create(pod), "Ready");
  return urlsOf((await context.cluster.get(service)) ?? service, ports);
}

/**
 * Calls addresses from a new pod, and returns those that let it in. The pod first waits for `control` to answer, since a
 * refusal means nothing from a pod that can reach nobody.
 */
export async function admittedAmong(
  context: VerifyContext,
  place: Place,
  control: string,
  urls: readonly string[],
): Promise<string[]> {
  const what = `to be served by ${control}`;
  const script = readFileSync(join(__dirname, "../../src/verify/runtime/call.sh"), "utf8");
  const statuses = (await messageFrom(context, place, what, script, [control, ...urls])).match(/\d+/g) ?? [];
  if (statuses.length !== urls.length)
    throw new Error(`The pod ${place.name} ended before it had called every address.`);
  // A network policy gives no answer, and a sidecar gives 403. The caller's own sidecar reports a cut connection as 503.
  return urls.filter((_, at) => !["0", "403", ...(place.hasSidecar ? ["503"] : [])].includes(statuses[at]));
}

/** Runs a script in a new pod, and returns what it wrote to /dev/termination-log. `what` is what the pod waits for. */
export async function messageFrom(
  context: VerifyContext,
  place: Place,
  what: string,
  script: string,
  args: readonly string[],
): Promise<string> {
  const given = podAt(context, place, script);
  given.spec.containers[0].args = [...args];
  const pod = await context.scratch.create(given);
  let message = "";
  await context.until(
    { what: `the pod ${place.name} ${what}`, pods: place.name, namespace: place.namespace },
    async () => {
      const status = (await context.cluster.get(pod))?.status;
      const ended = status?.containerStatuses?.find(({ name }: { name: string }) => name === "main")?.state.terminated;
      message = ended?.message ?? "";
      return ended ? OK : notYet("it is still trying");
    },
  );
  return message;
}
