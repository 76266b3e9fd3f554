import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { TLSSocket } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { ROOT } from "../../stacks/local/shell";
import { privateCa } from "../support/certificates";
import { freePort, run } from "../support/run";

const packet = (number, body) => Buffer.concat([Buffer.from([body.length, 0, 0, number]), Buffer.from(body)]);
const next = async (socket) => (await once(socket, "data"))[0];
const LOGIN = `${"\0".repeat(32)}root`;

/** Logs in through the relay, to a server that greets as MySQL does and then echoes. Gives what each side got. */
async function logIn(isTrusted) {
  const ca = privateCa("db/tls", "localhost");
  const { "tls.crt": cert, "tls.key": key } = (ca.secret as any).stringData;
  const received: Buffer[] = [];
  const server = createServer(async (plain) => {
    plain.on("error", () => undefined).write(packet(0, "greeting"));
    await once(plain, "readable");
    received.push(plain.read(36));
    const secure = new TLSSocket(plain, { isServer: true, cert, key }).on("error", () => undefined);
    secure.once("data", (login: Buffer) => (received.push(login), secure.write(packet(3, "\0")), secure.pipe(secure)));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const port = await freePort();
  const env = {
    MYSQL_HOST: "localhost",
    MYSQL_PORT: String((server.address() as any).port),
    MYSQL_CA: (isTrusted ? ca : privateCa("db/tls", "localhost")).file,
    RELAY_PORT: String(port),
  };
  const relay = run(["python3", join(ROOT, "src/components/pipelines/runtime/mysql_tls.py")], { env });
  onTestFinished(() => void (relay.child.kill(), server.close()));
  let client;
  await expect
    .poll(() => next((client = connect(port, "127.0.0.1"))), { timeout: 60_000 })
    .toEqual(packet(0, "greeting"));
  client.write(packet(1, LOGIN));
  return { client, received, relay };
}

test("the metadata server's relay asks for TLS, renumbers the login, and then carries the connection", async () => {
  const { client, received } = await logIn(true);
  expect(await next(client)).toEqual(packet(2, "\0"));
  const withTls = `\0\x08${LOGIN.slice(2)}`;
  expect(received).toEqual([packet(1, withTls.slice(0, 32)), packet(2, withTls)]);
  client.write("query");
  expect(String(await next(client))).toBe("query");
});

test("it sends no login to a server of another CA", async () => {
  const { client, received, relay } = await logIn(false);
  await once(client.resume(), "close");
  await expect.poll(() => relay.text.stdout).toContain("CERTIFICATE_VERIFY_FAILED");
  expect(received).toHaveLength(1);
});
