import { findObject, type Manifest, podSpecOf, setEnv, type V1Container } from "../../manifest";
import { CA_FILE, mountCa } from "../../transform/trusted-ca";
import { firstContainer, mustFind } from "../base";
import { PROFILE_CONTROLLER } from "./profile-hook";

const DRIVER_OPTIONS = '{"tls":"true"}';
const RELAY_PORT = 33061;

/**
 * MySQL starts TLS in the middle of its greeting, so no general TLS proxy can stand here. The request for TLS is one more
 * packet, and each packet of the login after it has a number that is one higher for the server than for the client.
 */
const RELAY = String.raw`import asyncio, os, ssl

HOST, PORT = os.environ["MYSQL_HOST"], os.environ["MYSQL_PORT"]
CLIENT_SSL, OK, ERROR, FAST_LOGIN = 0x800, 0x00, 0xFF, b"\x01\x03"
context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
context.load_verify_locations("${CA_FILE}")

async def read(reader):
    head = await reader.readexactly(4)
    return head[3], await reader.readexactly(int.from_bytes(head[:3], "little"))

def write(writer, number, body):
    writer.write(len(body).to_bytes(3, "little") + bytes([number]) + body)

async def copy(reader, writer):
    try:
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
    finally:
        writer.close()

async def relay(from_client, to_client):
    from_server, to_server = await asyncio.open_connection(HOST, PORT)
    try:
        write(to_client, *await read(from_server))
        number, body = await read(from_client)
        body = (int.from_bytes(body[:4], "little") | CLIENT_SSL).to_bytes(4, "little") + body[4:]
        write(to_server, number, body[:32])
        await to_server.start_tls(context, server_hostname=HOST)
        while True:
            if body != FAST_LOGIN:
                write(to_server, number + 1, body)
            number, body = await read(from_server)
            write(to_client, number - 1, body)
            if body[0] in (OK, ERROR):
                break
            if body != FAST_LOGIN:
                number, body = await read(from_client)
        await asyncio.gather(copy(from_client, to_server), copy(from_server, to_client))
    finally:
        to_server.close()

async def serve(from_client, to_client):
    try:
        await relay(from_client, to_client)
    except EOFError:
        pass
    except OSError as error:
        print(f"{HOST}:{PORT}: {error}", flush=True)
    finally:
        to_client.close()

async def main():
    await (await asyncio.start_server(serve, "127.0.0.1", ${RELAY_PORT})).serve_forever()

asyncio.run(main())
`;

export function connectOverTls(objects: readonly Manifest[], host: string, port: string): void {
  setEnv(firstContainer(objects, "ml-pipeline"), "DBCONFIG_MYSQLCONFIG_EXTRAPARAMS", DRIVER_OPTIONS);
  const cache = findObject(objects, "Deployment", "cache-server");
  if (cache) podSpecOf(cache).containers[0].args?.push(`--db_extra_params=${DRIVER_OPTIONS}`);
  // The metadata server's MySQL client refuses every certificate if it is told to check them, and otherwise accepts any.
  // So it talks plainly to a relay in its own pod, which checks. Each of these images has the Python for that.
  const python = findObject(objects, "Deployment", PROFILE_CONTROLLER) ? PROFILE_CONTROLLER : "metadata-writer";
  const spec = podSpecOf(mustFind(objects, "Deployment", "metadata-grpc-deployment"));
  const [server] = spec.containers;
  const connect = `import socket; socket.create_connection(("127.0.0.1", ${RELAY_PORT}))`;
  const relay: V1Container = {
    name: "mysql-tls",
    image: firstContainer(objects, python).image,
    command: ["python", "-c", RELAY],
    env: [
      { name: "MYSQL_HOST", value: host },
      { name: "MYSQL_PORT", value: port },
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
