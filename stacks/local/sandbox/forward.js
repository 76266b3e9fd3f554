// Lets a browser on this machine reach a Service in the sandbox, whose network is otherwise closed to it.
//
//   node forward.js DIR NAMESPACE SERVICE PORT LOCAL_PORT
const { execFileSync, spawn } = require("node:child_process");
const net = require("node:net");
const path = require("node:path");
const { pipeline } = require("node:stream");

const [dir, namespace, service, port, localPort] = process.argv.slice(2);
const cluster = path.join(__dirname, "cluster.sh");
const query = ["kubectl", "-n", namespace, "get", "service", service, "-o", "jsonpath={.spec.clusterIP}"];
const address = execFileSync(cluster, ["run", dir, ...query], { encoding: "utf8" });

net
  .createServer((socket) => {
    const relay = spawn(cluster, ["run", dir, "busybox", "nc", address, port], { stdio: ["pipe", "pipe", "ignore"] });
    pipeline(socket, relay.stdin, () => undefined);
    pipeline(relay.stdout, socket, () => undefined);
  })
  .listen(Number(localPort), "127.0.0.1", () =>
    console.log(`Forwarding from 127.0.0.1:${localPort}. Stop with Ctrl-C.`),
  );
