import { findObject, type Manifest, podSpecOf, setEnv, type V1Container } from "../../manifest";
import { CA_FILE, mountCa } from "../../transform/trusted-ca";
import { firstContainer, mustFind, programOf } from "../base";
import { PROFILE_CONTROLLER } from "./profile-hook";

const DRIVER_OPTIONS = '{"tls":"true"}';
const RELAY_PORT = 33061;

export function connectOverTls(objects: readonly Manifest[], host: string, port: string): void {
  setEnv(firstContainer(objects, "ml-pipeline"), "DBCONFIG_MYSQLCONFIG_EXTRAPARAMS", DRIVER_OPTIONS);
  // The metadata server's MySQL client refuses every certificate if it is told to check them, and otherwise accepts any.
  // So it talks plainly to a relay in its own pod, which checks. Each of these images has the Python for that.
  const python = findObject(objects, "Deployment", PROFILE_CONTROLLER) ? PROFILE_CONTROLLER : "metadata-writer";
  const spec = podSpecOf(mustFind(objects, "Deployment", "metadata-grpc-deployment"));
  const [server] = spec.containers;
  const connect = `import socket; socket.create_connection(("127.0.0.1", ${RELAY_PORT}))`;
  const relay: V1Container = {
    name: "mysql-tls",
    image: firstContainer(objects, python).image,
    command: ["python", "-c", programOf("pipelines", "mysql_tls.py")],
    env: [
      { name: "MYSQL_HOST", value: host },
      { name: "MYSQL_PORT", value: port },
      { name: "MYSQL_CA", value: CA_FILE },
      { name: "RELAY_PORT", value: String(RELAY_PORT) },
    ],
    restartPolicy: "Always",
    startupProbe: {
      exec: { command: ["python", "-c", connect] },
      periodSeconds: 2,
      timeoutSeconds: 5,
      failureThreshold: 300,
    },
    resources: { requests: { cpu: "10m", memory: "32Mi" } },
    securityContext: structuredClone(server.securityContext),
  };
  mountCa(relay);
  spec.initContainers = [...(spec.initContainers ?? []), relay];
  setEnv(server, "MYSQL_HOST", "127.0.0.1");
  setEnv(server, "MYSQL_PORT", String(RELAY_PORT));
}
