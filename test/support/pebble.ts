import { join } from "node:path";
import { privateCa } from "./certificates";
import { certManager, core, deployment, namespace, service } from "./objects";
import { folderOf, succeed } from "./run";

const HOST = "pebble.acme.svc";
const [API, MANAGEMENT] = [14000, 15000];

/** Runs Let's Encrypt's Pebble in a pod. `root` is a file with the CA that it signs with. */
export async function startPebble(lab) {
  const ca = privateCa("acme/tls", HOST);
  const pebble = {
    ...{ listenAddress: `:${API}`, managementListenAddress: `:${MANAGEMENT}`, httpPort: 80, tlsPort: 443 },
    ...{ certificate: "/tls/tls.crt", privateKey: "/tls/tls.key" },
  };
  // Pebble otherwise waits, refuses good requests and skips challenges at random.
  const env = Object.entries({ PEBBLE_VA_NOSLEEP: "1", PEBBLE_WFE_NONCEREJECT: "0", PEBBLE_AUTHZREUSE: "0" });
  const container = {
    ...{ name: "pebble", image: "ghcr.io/letsencrypt/pebble", args: ["-config=/config/a.json"] },
    env: env.map(([name, value]) => ({ name, value })),
    volumeMounts: ["tls", "config"].map((name) => ({ name, mountPath: `/${name}` })),
    readinessProbe: { tcpSocket: { port: API }, periodSeconds: 1 },
  };
  const volumes = [
    { name: "tls", secret: { secretName: "tls" } },
    { name: "config", configMap: { name: "config" } },
  ];
  const front = service("acme/pebble");
  front.spec.ports = [{ port: API }];
  await lab.apply([
    namespace("acme"),
    ca.secret,
    core("ConfigMap", "acme/config", { data: { "a.json": JSON.stringify({ pebble }) } }),
    front,
    deployment("acme/pebble", { containers: [container], volumes }),
  ]);
  await lab.kubectl("wait deployment/pebble -n acme --for=condition=Available --timeout=120s");
  const [{ status }] = await lab.list("pods -n acme");
  const root = join(folderOf(), "root.crt");
  const options = ["--fail", "--noproxy", "*", "--cacert", ca.file, "--connect-to", `::${status.podIP}:`];
  await succeed(lab.inside(["curl", ...options, "--output", root, `https://${HOST}:${MANAGEMENT}/roots/0`]));
  return { root, caBundle: btoa(ca.pem) };
}

/** A ClusterIssuer that has only an HTTP-01 solver. */
export const issuerAt = ({ caBundle }, name, ingress) =>
  certManager("ClusterIssuer", name, {
    acme: {
      ...{ server: `https://${HOST}:${API}/dir`, caBundle, privateKeySecretRef: { name } },
      solvers: [{ http01: { ingress } }],
    },
  });
