import { readFileSync } from "node:fs";
import { join } from "node:path";
import { BUILT } from "../../stacks/local/tools";
import { privateCa } from "./certificates";
import { access, core, deployment, namespace, object } from "./objects";

export const FRONT_PROGRAMS = ["traefik", "gateway-api.yaml"];
export const HOST = "ml.example.com";
/** A Gateway that takes routes from any namespace, over HTTPS and plain HTTP, and one that takes them from its own alone. */
export const [OPEN, CLOSED] = ["open", "closed"].map((name) => ({ name, namespace: "front" }));

const gateway = ({ name }, ...listeners) =>
  object("gateway.networking.k8s.io/v1", "Gateway", `front/${name}`, {
    spec: { gatewayClassName: "traefik", listeners },
  });
const SECURE = { name: "secure", port: 8443, protocol: "HTTPS", tls: { certificateRefs: [{ name: "tls" }] } };
const PLAIN = { name: "plain", port: 8080, protocol: "HTTP" };
export const GATEWAYS = [
  gateway(OPEN, ...[SECURE, PLAIN].map((each) => ({ ...each, allowedRoutes: { namespaces: { from: "All" } } }))),
  gateway(CLOSED, PLAIN),
];

/** Runs Traefik in a pod, as the cluster's Gateway API and Ingress controller. It serves HTTPS under a private CA. */
export async function startFront(lab) {
  const ca = privateCa("front/tls", HOST, `*.${HOST}`);
  await lab.kubectl("apply --server-side -f -", readFileSync(join(BUILT, "gateway-api.yaml"), "utf8"));
  await lab.kubectl("wait crd --all --for=condition=Established");
  const args = [
    ...["--global.checkNewVersion=false", "--global.sendAnonymousUsage=false"],
    ...["--entryPoints.https.address=:8443", "--entryPoints.https.http.tls=true", "--entryPoints.http.address=:8080"],
    ...["--providers.kubernetesGateway", "--providers.kubernetesIngress.ingressEndpoint.hostname=front.example.com"],
    "--providers.kubernetesIngress.ingressClass=traefik",
  ];
  const container = { name: "traefik", image: "traefik", args, readinessProbe: { tcpSocket: { port: 8443 } } };
  await lab.apply([
    namespace("front"),
    { ...ca.secret, type: "kubernetes.io/tls" },
    ...access("front/traefik", [
      { apiGroups: ["*"], resources: ["*"], verbs: ["get", "list", "watch", "update"] },
    ] as any),
    deployment("front/traefik", { serviceAccountName: "traefik", containers: [container] }),
    core("Service", "front/traefik", {
      spec: {
        selector: { app: "traefik" },
        ports: [
          { name: "https", port: 443, targetPort: 8443 },
          { name: "http", port: 80, targetPort: 8080 },
        ],
      },
    }),
    object("networking.k8s.io/v1", "IngressClass", "traefik", {
      spec: { controller: "traefik.io/ingress-controller" },
    }),
    object("gateway.networking.k8s.io/v1", "GatewayClass", "traefik", {
      spec: { controllerName: "traefik.io/gateway-controller" },
    }),
    ...GATEWAYS,
  ]);
  await lab.kubectl("wait deployment/traefik -n front --for=condition=Available --timeout=120s");
  const address = (await lab.get("service traefik -n front")).spec.clusterIP;
  return { ca, address, services: { [HOST]: "traefik -n front" } };
}

/** Runs these steps of `verify` at the address of what `startFront` has started. */
export async function verifyThrough(lab, { ca, address }, steps, env = {}) {
  const args = ["--url", `https://${address}`, "--only", steps, "--timeout", "180"];
  return (await lab.verify(args, { NODE_EXTRA_CA_CERTS: ca.file, ...env })).steps;
}

/** Starts a pod that has no sidecar, and returns the function that requests a URL from it. */
export async function callerIn(lab, home) {
  const containers = [{ name: "a", image: "busybox", command: ["sleep", "600"] }];
  await lab.apply(core("Pod", `${home}/caller`, { spec: { containers, terminationGracePeriodSeconds: 1 } }));
  await lab.kubectl(`wait pod/caller -n ${home} --for=condition=Ready --timeout=120s`);
  return (url) => lab.tryKubectl(`exec caller -n ${home} -- curl --silent --max-time 3 ${url}`);
}
