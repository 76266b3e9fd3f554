import { ownObjects } from "../../blueprint/blueprint";
import { never, notYet, OK } from "../../cluster/poll";
import { filtered, type Manifest, mapLeaves } from "../../manifest";
import { DEFAULT_DOMAIN } from "../../transform/domain";
import { admittedAmong, GREETING, startServer } from "../../verify/calls";
import { Skipped, type VerifyContext, type VerifyStep } from "../../verify/step";
import { gatewayOf, UPSTREAM_INGRESS } from "../gateway/provides";
import { principalOf } from "../istio/provides";
import { MODEL_PARTS } from "../kserve/provides";
import { HOSTS_POLICY } from "./access";
import { contributorObjects, MESH_POLICY, withAdmins } from "./contributors";
import { givesPolicies } from "./open-jobs";
import { INJECTED, NOBODY, OPEN_PATHS } from "./provides";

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
    // Policies add up, and these labels keep the profile's own two from admitting the caller.
    const labels = { [INJECTED]: "disabled", component: MODEL_PARTS[0] };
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

/** What the settings give these people, for this cluster's gateway and trust domain. */
function accessObjects(
  { blueprint }: VerifyContext,
  namespace: string,
  people: ReturnType<typeof withAdmins>,
): Manifest[] {
  const { enabled, mesh, common } = blueprint;
  const { ingress } = gatewayOf(enabled);
  const domain = mesh.trustDomain ?? common.clusterDomain ?? DEFAULT_DOMAIN;
  return mapLeaves(contributorObjects(namespace, people), (leaf) =>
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
    const asViewer = accessObjects(context, namespace, [{ email: user, role: "view" }]);
    for (const object of [...asViewer, routeTo(context, name, namespace)]) await scratch.provide(object);
    await startServer(context, { name, namespace, hasSidecar: true }, [NOTEBOOK, TENSORBOARD]);
    await until({ what: "a viewer to be served on TensorBoard's port" }, async () => {
      const page = await browser.send(`/${namespace}/${TENSORBOARD}/`);
      return page.text.includes(GREETING) ? OK : notYet(page.summary);
    });
    const page = await browser.send(`/${namespace}/${NOTEBOOK}/`);
    if (page.status !== 403) throw new Error(`A viewer was not refused on a notebook's port: ${page.summary}`);
    // The administrator's policy is there before the viewer's goes, so a refusal cannot come from a gap between them.
    for (const object of accessObjects(context, namespace, withAdmins(NOBODY, [], [user])))
      await scratch.provide(object);
    for (const object of asViewer) await scratch.delete(object);
    await until({ what: "an administrator who is no member to be refused on TensorBoard's port" }, async () => {
      const { status, summary } = await browser.send(`/${namespace}/${TENSORBOARD}/`);
      return status === 403 ? OK : notYet(summary);
    });
    return `As a viewer, ${user} was served on TensorBoard's port and refused on a notebook's. As one of the admins, they were refused.`;
  },
};

export const openPaths: VerifyStep = {
  name: "open-paths",
  needs: ["profiles", "oauth2Proxy"],
  logsIn: true,
  async run(context) {
    const { blueprint, cluster, scratch, session, until } = context;
    if (!ownObjects(blueprint).some(givesPolicies))
      throw new Skipped("Without Pipelines' hook, only declared profiles close these paths.");
    const [browser, name] = [await session(), scratch.nameFor("paths")];
    const [own, other] = [await scratch.own(), await scratch.other()];
    const [[control], [theirs]] = await Promise.all(
      [own, other].map(async (namespace) => {
        await scratch.provide(routeTo(context, name, namespace));
        return startServer(context, { name, namespace, hasSidecar: true }, [NOTEBOOK]);
      }),
    );
    await until({ what: `the profile ${other} to get its policies` }, async () => {
      const policies = await cluster.list(MESH_POLICY, other);
      return policies.some(({ spec }) => spec?.action === "DENY") ? OK : notYet("Pipelines' hook has not made them");
    });
    await until({ what: "the user to be served in their own profile" }, async () => {
      const page = await browser.send(`/${own}/${NOTEBOOK}/`);
      return page.text.includes(GREETING) ? OK : notYet(page.summary);
    });
    for (const path of OPEN_PATHS) {
      await until({ what: `the user to be refused ${path} in another profile` }, async () => {
        const page = await browser.send(`/${other}/${NOTEBOOK}${path}`);
        return page.status === 403 ? OK : notYet(page.summary);
      });
    }
    const caller = { name: `${name}-caller`, namespace: own, hasSidecar: true };
    const urls = OPEN_PATHS.map((path) => theirs + path.slice(1));
    const [admitted] = await admittedAmong(context, caller, control, urls);
    if (admitted) throw new Error(`A pod was served ${admitted} by a pod of another profile.`);
    return `Another profile refused ${OPEN_PATHS.join(", ")} both to the user and to their pod.`;
  },
};

/** Sends a dry run of an Ingress with these fields, as the profile's own account. */
function tryIngress({ scratch }: VerifyContext, namespace: string, spec: object): Promise<string | undefined> {
  const metadata = { name: "verify-host", namespace };
  return scratch.refusalOf({ apiVersion: "networking.k8s.io/v1", kind: "Ingress", metadata, spec });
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
      const refusal = await tryIngress(context, namespace, rulesFor(`a-${namespace}.verify.invalid`));
      return refusal ? (/impersonate/.test(refusal) ? never : notYet)(refusal) : OK;
    });
    const host = filtered(gatewayOf(context.blueprint.enabled).address.host ?? "*", "modelDomain");
    const claims = {
      "every host": rulesFor(),
      [host]: rulesFor(host),
      "all that is unrouted": { defaultBackend: backend },
    };
    for (const [what, spec] of Object.entries(claims)) {
      if (!(await tryIngress(context, namespace, spec))?.includes(HOSTS_POLICY))
        throw new Error(`The policy ${HOSTS_POLICY} did not refuse an editor's Ingress for ${what}.`);
    }
    return "An editor could claim a host of their profile's, and neither the platform's nor every host.";
  },
};
