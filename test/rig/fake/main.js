// Takes the place of the kubelet, and of every program in a pod, beside a real control plane. `cluster.sh` starts it:
//
//   node main.js DIR [CERT_MANAGER]
//
// It proves order and wiring, and nothing about a program. CERT_MANAGER is the real one, which then issues the certificates.
const { setTimeout: pause } = require("node:timers/promises");
const { apiOf } = require("../../../stacks/local/sandbox/api");
const { actingFor } = require("../../../stacks/local/sandbox/stood-in");
const { storageIn } = require("../../../stacks/local/sandbox/storage");
const { certManagerOf } = require("./cert-manager");
const { keepNodes, nodeNamed, settlePods } = require("./nodes");
const { activateQueues } = require("./queues");
const { watch } = require("./watch");
const { serveWebhooks } = require("./webhooks");

const [dir, certManager] = process.argv.slice(2);

async function repeat(milliseconds, work) {
  for (;;) await Promise.all([work().catch(console.error), pause(milliseconds)]);
}

async function main() {
  const api = apiOf(dir);
  for (const object of [...storageIn(dir), nodeNamed("sandbox")]) await api.apply(object, "fieldManager=sandbox");
  const [nodes, pods] = ["nodes", "pods"].map((resource) => watch(api, `/api/v1/${resource}`));
  const webhooks = serveWebhooks(api, dir, pods);
  const act = actingFor(api, webhooks);
  const runCertManager = certManagerOf(certManager);
  void repeat(800, async () => {
    const serving = await act();
    await webhooks.publishConversions(serving);
    await activateQueues(api, serving);
  });
  void repeat(200, async () => {
    await keepNodes(api, nodes);
    await settlePods(api, pods);
    runCertManager(pods);
    webhooks.reportSeen();
  });
}

void main();
