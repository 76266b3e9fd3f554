import { core, named } from "../../cluster/cluster";
import { KubeflowError } from "../../errors";
import type { Labels, Manifest } from "../../manifest";
import type { MemberSpec } from "../base";
import { UPSTREAM_GATEWAY, UPSTREAM_INGRESS } from "../gateway/provides";
import { principalOf } from "../istio/provides";
import { refuseOverlaps } from "./paths";
import { refuseSharedNamespace, selectorOf } from "./placement";
import { type App, appsIn } from "./provides";
import { type AppsConfig, appsSchema, type AppsSettings } from "./settings";
import { openApps } from "./verify";

const PREFIX = "kubeflow-app-";

export const apps: MemberSpec<"Apps", AppsSettings, AppsConfig> = {
  id: "apps",
  className: "Apps",
  settings: appsSchema,
  presets: [],
  source: { overlays: [] },
  requires: () => ["gateway"],
  complete(settings, enabled, preset) {
    const listed = appsIn(enabled).find(({ menu }) => menu);
    if (preset && listed && !enabled.dashboard)
      throw new KubeflowError(`apps.${listed.name}.menu: has no effect, because the dashboard is off. Remove it.`);
    return settings;
  },
  build(_, context) {
    const objects: Manifest[] = [];
    const external: App[] = [];
    const unread: App[] = [];
    for (const app of appsIn(context.enabled)) {
      refuseSharedNamespace(app, context);
      const declared = context.inOverlays?.("Service", app.namespace, app.service) ?? serviceIn(context.earlier, app);
      const service = declared ?? serviceIn(context.live ?? [], app);
      objects.push(routeOf(app), ...policiesOf(app, selectorOf(app, service)));
      if (!service && !app.selector) unread.push(app);
      else if (!declared) external.push(app);
    }
    const serviceOf = ({ service, namespace }: App): Manifest => named(core("Service"), service, namespace);
    return {
      objects,
      external: external.map(serviceOf),
      reads: unread.map(serviceOf),
      mayRead: [
        ...external.map(serviceOf),
        ...appsIn(context.enabled).map(({ namespace }) => named(core("Namespace"), namespace)),
      ],
      needsCluster: unread.map(({ name }) => `apps.${name}, unless you set its \`selector\``),
      adviceFor: () => "Install the app first, or declare it under `overlays`.",
    };
  },
  check: (_, { enabled, earlier }) =>
    refuseOverlaps(
      appsIn(enabled),
      earlier.filter(({ metadata }) => !appsIn(enabled).some(({ name }) => metadata.name === PREFIX + name)),
    ),
  webApp: {},
  verify: [openApps],
};

function serviceIn(objects: readonly Manifest[], { service, namespace }: App): Manifest | undefined {
  return objects.find(
    ({ kind, metadata, spec }) =>
      kind === "Service" && spec && metadata.name === service && metadata.namespace === namespace,
  );
}

/** The route is not in the app's namespace, where others may have the right to change it. */
function routeOf({ name, service, namespace, port, path, keepPath }: App): Manifest {
  const destination = { host: `${service}.${namespace}.svc.cluster.local`, port: { number: port } };
  const bare = path.slice(0, -1);
  const http = [
    {
      match: [{ uri: { prefix: path } }],
      ...(!keepPath && { rewrite: { uri: "/" }, headers: { request: { set: { "x-forwarded-prefix": bare } } } }),
      route: [{ destination }],
    },
    // A page's relative links need the closing slash. Istio's own redirect would lead to plain HTTP behind a front.
    {
      match: [{ uri: { exact: bare } }],
      directResponse: { status: 302 },
      headers: { response: { set: { location: path } } },
    },
  ];
  return {
    apiVersion: "networking.istio.io/v1beta1",
    kind: "VirtualService",
    metadata: { name: PREFIX + name, namespace: UPSTREAM_GATEWAY.namespace },
    spec: { hosts: ["*"], gateways: [`${UPSTREAM_GATEWAY.namespace}/${UPSTREAM_GATEWAY.name}`], http },
  };
}

/** A pod that reached the app directly would need no login, and could claim to be any user. */
function policiesOf({ name, namespace }: App, labels: Labels): Manifest[] {
  const gateway = {
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": UPSTREAM_INGRESS.namespace } },
    podSelector: { matchLabels: { app: UPSTREAM_INGRESS.service } },
  };
  const principals = [principalOf(UPSTREAM_INGRESS.namespace, UPSTREAM_INGRESS.serviceAccount)];
  return [
    {
      apiVersion: "networking.k8s.io/v1",
      kind: "NetworkPolicy",
      metadata: { name: PREFIX + name, namespace },
      spec: { podSelector: { matchLabels: { ...labels } }, policyTypes: ["Ingress"], ingress: [{ from: [gateway] }] },
    },
    {
      apiVersion: "security.istio.io/v1beta1",
      kind: "AuthorizationPolicy",
      metadata: { name: PREFIX + name, namespace },
      spec: {
        selector: { matchLabels: { ...labels } },
        action: "ALLOW",
        rules: [{ from: [{ source: { principals } }] }],
      },
    },
  ];
}
