import type { Reply } from "../../cluster/connection";
import { never, notYet, OK } from "../../cluster/poll";
import { filtered, type Manifest, mapLeaves } from "../../manifest";
import { DEFAULT_DOMAIN } from "../../transform/domain";
import { admittedAmong, GREETING, startServer } from "../../verify/calls";
import type { VerifyContext, VerifyStep } from "../../verify/step";
import { gatewayOf, UPSTREAM_INGRESS } from "../gateway/provides";
import { principalOf } from "../istio/provides";
import { HOSTS_POLICY } from "./access";
import { contributorObjects } from "./contributors";
import { INJECTED } from "./provides";

/** The ports of a notebook and of a TensorBoard. */
const [NOTEBOOK, TENSORBOARD] = [8888, 6006];

export const networkPolicy: VerifyStep = {
  name: "network-policy",
  needs: ["profiles"],
  async run(context) {
    const { scratch } = context;
    const place = { name: scratch.nameFor("network"), namespace: await scratch.other(), hasSidecar: false };
    await scratch.provide({
      apiVersion: "networking.k8s.io/v1",
      kind: "NetworkPolicy",
      metadata: { name: place.name, namespace: place.namespace },
      spec: { podSelector: { matchLabels: { app: place.name } }, ingress: [{ ports: [{ port: TENSORBOARD }] }] },
    });
    // Policies add up, and this label keeps the profile's own from admitting the caller.
    const labels = { [INJECTED]: "disabled" };
    const [open, closed] = await startServer(context, { ...place, labels }, [TENSORBOARD, NOTEBOOK]);
    const admitted = await admittedAmong(context, { ...place, name: `${place.name}-caller` }, open, [closed]);
    if (admitted.length > 0)
      throw new Error(
        "A pod reached a port that a NetworkPolicy closes, so pods with no sidecar are open to every profile. Turn on the enforcement of network policies in the cluster's network plugin.",
      );
    return "A NetworkPolicy let a pod through to one port and kept it from another.";
  },
};

export const otherPods: VerifyStep = {
  name: "other-pods",
  needs: ["profiles"],
  async run(context) {
    const { scratch } = context;
    const [name, own, other] = [scratch.nameFor("pods"), await scratch.own(), await scratch.other()];
    const [[mine], [theirs]] = await Promise.all(
      [own, other].map((namespace) => startServer(context, { name, namespace, hasSidecar: true }, [NOTEBOOK])),
    );
    const admitted = await Promise.all([
      admittedAmong(context, { name: `${name}-caller`, namespace: own, hasSidecar: true }, mine, [theirs]),
      admittedAmong(context, { name: `${name}-caller`, namespace: other, hasSidecar: true }, theirs, [mine]),
    ]);
    if (admitted.flat().length > 0) throw new Error("A pod was served by a pod of another profile.");
    return "Pods of two profiles were each served in their own, and refused in the other.";
  },
};

/** What the settings give a viewer, for this cluster's gateway and trust domain. */
function viewerObjects({ blueprint, user }: VerifyContext, namespace: string): Manifest[] {
  const { enabled, mesh, common } = blueprint;
  const { ingress } = gatewayOf(enabled);
  const contributor = { email: user, role: "view" } as const;
  const domain = mesh.trustDomain ?? common.clusterDomain ?? DEFAULT_DOMAIN;
  return mapLeaves(contributorObjects(namespace, [contributor]), (leaf) =>
    leaf === principalOf(UPSTREAM_INGRESS.namespace, UPSTREAM_INGRESS.serviceAccount)
      ? principalOf(ingress.namespace, ingress.serviceAccount).replace(DEFAULT_DOMAIN, domain)
      : leaf,
  );
}

/** Publishes each port of a Service under a path of its own, as the controllers of notebooks and TensorBoards do. */
function routeTo({ blueprint }: VerifyContext, name: string, namespace: string): Manifest {
  const gateway = gatewayOf(blueprint.enabled);
  const http = [NOTEBOOK, TENSORBOARD].map((number) => ({
    match: [{ uri: { prefix: `/${namespace}/${number}/` } }],
    rewrite: { uri: "/" },
    route: [{ destination: { host: name, port: { number } } }],
  }));
  const hosts = [filtered(gateway.address.host ?? "*", "routeHost")];
  const spec = { hosts, gateways: [`${gateway.namespace}/${gateway.name}`], http };
  return { apiVersion: "networking.istio.io/v1beta1", kind: "VirtualService", metadata: { name, namespace }, spec };
}

export const viewer: VerifyStep = {
  name: "viewer",
  needs: ["profiles", "oauth2Proxy"],
  logsIn: true,
  async run(context) {
    const { scratch, session, until, user } = context;
    const browser = await session();
    const [name, namespace] = [scratch.nameFor("viewer"), await scratch.other("viewed")];
    for (const object of [...viewerObjects(context, namespace), routeTo(context, name, namespace)])
      await scratch.provide(object);
    await startServer(context, { name, namespace, hasSidecar: true }, [NOTEBOOK, TENSORBOARD]);
    await until({ what: "a viewer to be served on TensorBoard's port" }, async () => {
      const page = await browser.send(`/${namespace}/${TENSORBOARD}/`);
      return page.text.includes(GREETING) ? OK : notYet(page.summary);
    });
    const page = await browser.send(`/${namespace}/${NOTEBOOK}/`);
    if (page.status !== 403) throw new Error(`A viewer was not refused on a notebook's port: ${page.summary}`);
    return `As a viewer, ${user} was served on TensorBoard's port and refused on a notebook's.`;
  },
};

/** Sends a dry run of an Ingress with these fields, as the profile's own account. */
function tryIngress({ cluster, scratch }: VerifyContext, namespace: string, spec: object): Promise<Reply> {
  const body = { apiVersion: "networking.k8s.io/v1", kind: "Ingress", metadata: { generateName: "verify-" }, spec };
  const headers = scratch.asEditorOf(namespace);
  return cluster.connection.send(`${cluster.collectionPath(body, namespace)}?dryRun=All`, {
    method: "POST",
    body,
    headers,
  });
}

export const hosts: VerifyStep = {
  name: "hosts",
  needs: ["profiles"],
  async run(context) {
    const namespace = await context.scratch.other();
    const backend = { service: { name: "verify", port: { number: 80 } } };
    const rulesFor = (host?: string): object => ({
      rules: [{ host, http: { paths: [{ path: "/dex/", pathType: "Prefix", backend }] } }],
    });
    await context.until({ what: "an editor's Ingress for a host of their own to be accepted" }, async () => {
      const { status, body } = await tryIngress(context, namespace, rulesFor(`a-${namespace}.verify.invalid`));
      return status < 300
        ? OK
        : (/impersonate/.test(body?.message) ? never : notYet)(body?.message ?? `HTTP ${status}`);
    });
    const host = filtered(gatewayOf(context.blueprint.enabled).address.host ?? "*", "modelDomain");
    const claims = {
      "every host": rulesFor(),
      [host]: rulesFor(host),
      "all that is unrouted": { defaultBackend: backend },
    };
    for (const [what, spec] of Object.entries(claims)) {
      const { body } = await tryIngress(context, namespace, spec);
      if (!body?.message?.includes(HOSTS_POLICY))
        throw new Error(`The policy ${HOSTS_POLICY} did not refuse an editor's Ingress for ${what}.`);
    }
    return "An editor could claim a host of their profile's, and neither the platform's nor every host.";
  },
};
