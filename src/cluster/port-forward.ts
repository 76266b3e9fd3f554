import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { type Duplex, PassThrough } from "node:stream";
import { containerPortOf, selectorQuery, type V1ServicePort } from "../manifest";
import { type Cluster, core, named } from "./cluster";
import { isReady } from "./diagnose";

/** Listens on a free port of this machine, and relays each connection to a Ready pod of a Service, as kubectl does. */
export async function forwardPort(
  cluster: Cluster,
  namespace: string,
  name: string,
  servicePort: number,
): Promise<{ port: number; close(): void }> {
  const failure = (cause: string): Error =>
    new Error(`No port can be forwarded to Service/${namespace}/${name}: ${cause}.`);
  const service = await cluster.get(named(core("Service"), name, namespace));
  if (!service) throw failure("it does not exist");
  const target = service.spec.ports.find(({ port }: V1ServicePort) => port === servicePort)?.targetPort;
  const labelSelector = selectorQuery({ matchLabels: service.spec.selector });
  const pods = labelSelector ? await cluster.list(core("Pod"), namespace, { labelSelector }) : [];
  const pod = pods.find((each) => isReady(each) && !each.metadata.deletionTimestamp);
  if (!pod) throw failure("it has no Ready pod");
  const port = typeof target === "string" ? containerPortOf(pod, target) : target;
  if (!port) throw failure(`it has no port ${servicePort}`);

  const relay = (stream: Duplex): Promise<void> => cluster.connection.relay(pod, port, stream);
  // A first connection shows a missing right now, with its cause. Later ones could only be dropped.
  const trial = new PassThrough();
  await relay(trial).catch((error: Error) => Promise.reject(failure(error.message)));
  trial.destroy();
  const server = createServer((socket) => {
    socket.on("error", () => socket.destroy());
    relay(socket).catch(() => socket.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { port: (server.address() as AddressInfo).port, close: () => server.close() };
}
