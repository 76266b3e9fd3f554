// The install that the tests of Traefik and of self-service share.
import { eventually } from "../../rig/lab";
import { labIn, startingPoint } from "../../rig/world";
import { webApp } from "../../support/apps";
import { curlIn, email, staticUsers } from "../../support/curl";
import { HOST, OPEN, startFront } from "../../support/front";
import { namespace } from "../../support/objects";
import { idle, only, RELEASE } from "../../support/upstream";

export const lab = labIn("front");
export const ORIGIN = `https://${HOST}`;

const mlflow = {
  name: "mlflow",
  image: "ghcr.io/mlflow/mlflow",
  command: ["mlflow", "server", "--host=0.0.0.0", "--workers=1", `--allowed-hosts=${HOST}`],
  readinessProbe: { httpGet: { path: "/health", port: 5000 }, timeoutSeconds: 10 },
};
/** The sandbox takes away each container's requests, so a quota on CPU would refuse this team's pods. */
const team = { name: "team", owner: email("ada"), quota: { pods: 20 } };

export const platform = (gateway, more = {}) => ({
  ...RELEASE,
  crdDescriptions: false,
  gateway: { hostname: HOST, tls: { external: true }, ...gateway },
  apps: { mlflow: { service: "server", port: 5000, namespace: "tracking" } },
  components: only({
    ...{ certManager: true, istio: true, gateway: true, oauth2Proxy: true, notebooks: true, dashboard: true },
    dex: { users: staticUsers("ada", "eve", "monitoring", "knative-serving") },
    kserve: { runtimes: ["kserve-sklearnserver"] },
    profiles: { profiles: [team], selfService: true, defaults: { quota: { cpu: 4 } } },
  }),
  patches: idle("jupyter-web-app-deployment", "kserve-models-web-app"),
  ...more,
});
export const behind = (parent, more = {}) => platform({ front: { httpRoute: { parentRefs: [parent] } } }, more);

export const published = startingPoint(async () => {
  await lab.from();
  const front = await startFront(lab);
  // The Service is not named after its pods' label, so the policies are right only if its selector was read.
  const [home, service, pods] = webApp("mlflow", "tracking", { containers: [mlflow] });
  const server = { ...service, metadata: { ...service.metadata, name: "server" } };
  await lab.apply([home, server, pods, namespace("monitoring")]);
  await lab.up(behind(OPEN));
  return { ...front, failedWrites: lab.failedWrites() };
});

/** Begins a test with the platform behind the open Gateway. */
export async function fromGateway() {
  const front = await lab.from(published);
  await lab.ensure(behind(OPEN));
  // Traefik says that it accepts a route before it serves it.
  const { send } = await curlIn(lab, front.services);
  await eventually("the login", async () => (await send(`${ORIGIN}/oauth2/start`)).status === 302, 60);
  return front;
}
