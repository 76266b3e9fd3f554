import type { ComponentKey, Settings, Site } from "../../config/component-schema";
import { KubeflowError, suggest } from "../../errors";
import { fingerprint } from "../../manifest/digest";
import { isSystemNamespace } from "../../manifest/kinds";
import type { Loose, Manifest } from "../../manifest/manifest";
import { unique } from "../../manifest/walk";
import { UPSTREAM_INGRESS } from "../../transform/entrance";
import type { Definition } from "../definition";
import { EXAMPLE_USER, shippedUsersOf, staticUsersOf } from "../login";
import { accountsOf, limitRangeFor } from "./profile-pods";
import { clusterQueueNames, localQueue } from "./queues";

type Profile = NonNullable<Settings<"profiles">["profiles"]>[number];
type Contributor = Profile["contributors"][number];

/** Namespaces of components, which a later run may switch on, or which others may have installed. */
const RESERVED = [
  "auth",
  "cert-manager",
  "istio-system",
  "knative-eventing",
  "knative-serving",
  "kubeflow",
  "kubeflow-system",
  "kueue-system",
  "oauth2-proxy",
];

export const profiles: Definition<"profiles"> = {
  requires: ({ profiles: listed = [] }) =>
    unique<ComponentKey>([
      "gateway",
      ...listed.flatMap(({ clusterQueue }): ComponentKey[] => (clusterQueue ? ["kueue"] : [])),
      ...listed.flatMap(({ pipelinesToken }): ComponentKey[] => (pipelinesToken ? ["notebooks", "pipelines"] : [])),
    ]),
  homes: () => ["kubeflow"],
  build({ profiles: listed }, { upstream, site, common }) {
    const shipped = upstream.objectsOf("profiles");
    const emails = staticUsersOf(site, upstream).map(({ email }) => email);
    const examples = shipped.filter(({ kind }) => kind === "Profile");
    for (const { spec } of emails.length > 0 ? examples : []) {
      const { name } = spec.owner;
      const wasReplaced = !emails.includes(name) && shippedUsersOf(upstream).some(({ email }) => email === name);
      if (wasReplaced || (name === EXAMPLE_USER && (site.dex?.users || !emails.includes(name))))
        spec.owner.name = emails[0];
    }
    // With only outside logins, the example's owner is an address that somebody else could hold.
    const keepsExample = !listed && (emails.length > 0 || !(site.dex || site.oauth2Proxy));
    const own = (listed ?? []).flatMap((profile, at) =>
      profileObjects(profile, `components.profiles.profiles[${at}]`, site),
    );
    const objects = [...shipped.filter((object) => keepsExample || !examples.includes(object)), ...own];
    const made = objects.filter(({ kind }) => kind === "Profile");
    const defaults = made.flatMap(({ metadata, spec }) => limitRangeFor(metadata.name, spec.resourceQuotaSpec?.hard));
    const accounts = common.images?.pullSecrets?.length
      ? made.flatMap(({ metadata }) => accountsOf(metadata.name))
      : [];
    return { objects: [...objects, ...defaults, ...accounts], defaults: [...defaults, ...accounts] };
  },
  check({ profiles: listed = [] }, { site, earlier }) {
    const taken = [
      ...RESERVED,
      ...earlier.filter(({ kind }) => kind === "Namespace").map(({ metadata }) => metadata.name),
      ...namespacesNamedIn(site),
    ];
    const at = listed.findIndex(
      ({ name }) => isSystemNamespace(name) || name.startsWith("kube-") || taken.includes(name),
    );
    if (at < 0) return;
    throw new KubeflowError(
      `components.profiles.profiles[${at}].name: "${listed[at].name}" is a namespace of the cluster, the platform or an overlay, and a profile owns its namespace. Choose another.`,
    );
  },
};

/** Where the settings put components, or say that existing ones are. Model Registry belongs in a profile. */
function namespacesNamedIn(site: Site): (string | undefined)[] {
  const places = Object.values<Loose>({ ...site, modelRegistry: undefined }).flatMap((settings) => [
    settings,
    settings?.existing,
    settings?.ingress,
  ]);
  return places.map((place) => place?.namespace);
}

function profileObjects(
  { name, owner, contributors, quota, clusterQueue, pipelinesToken }: Profile,
  path: string,
  { kueue }: Site,
): Manifest[] {
  const queues = kueue ? clusterQueueNames(kueue) : [];
  if (clusterQueue && !queues.includes(clusterQueue)) {
    throw new KubeflowError(
      `${path}.clusterQueue: Kueue has no cluster queue "${clusterQueue}". ${suggest(clusterQueue, queues)}`,
    );
  }
  const spec = { owner: { kind: "User", name: owner }, resourceQuotaSpec: quota && { hard: quota } };
  return [
    { apiVersion: "kubeflow.org/v1beta1", kind: "Profile", metadata: { name }, spec },
    ...contributors.flatMap((contributor) => contributorObjects(name, contributor, contributors)),
    ...(clusterQueue ? [localQueue("default", name, clusterQueue)] : []),
    ...(pipelinesToken ? [pipelinesTokenDefault(name)] : []),
  ];
}

function bindingNameOf({ email, role }: Contributor): string {
  return `user-${email.toLowerCase().replace(/[^a-z0-9]+/g, "-")}-clusterrole-${role}`;
}

/** Named and annotated as the dashboard does it, so that it lists these contributors. */
function contributorObjects(namespace: string, contributor: Contributor, all: readonly Contributor[]): Manifest[] {
  const { email, role } = contributor;
  const usual = bindingNameOf(contributor);
  // The dashboard's names drop punctuation, so two addresses can come to the same one. The first keeps it.
  const name =
    all.find((each) => bindingNameOf(each) === usual) === contributor ? usual : `${usual}-${fingerprint(email)}`;
  const metadata = (): Manifest["metadata"] => ({ name, namespace, annotations: { role, user: email } });
  const apiGroup = "rbac.authorization.k8s.io";
  const principals = [
    `${UPSTREAM_INGRESS.namespace}/sa/${UPSTREAM_INGRESS.serviceAccount}`,
    "kubeflow/sa/ml-pipeline-ui",
  ];
  const rule = {
    from: [{ source: { principals: principals.map((each) => `cluster.local/ns/${each}`) } }],
    when: [{ key: "request.headers[kubeflow-userid]", values: [email] }],
  };
  return [
    {
      apiVersion: `${apiGroup}/v1`,
      kind: "RoleBinding",
      metadata: metadata(),
      roleRef: { apiGroup, kind: "ClusterRole", name: `kubeflow-${role}` },
      subjects: [{ apiGroup, kind: "User", name: email }],
    },
    {
      apiVersion: "security.istio.io/v1beta1",
      kind: "AuthorizationPolicy",
      metadata: metadata(),
      spec: { rules: [rule] },
    },
  ];
}

function pipelinesTokenDefault(namespace: string): Manifest {
  const [name, volume, folder] = [
    "access-ml-pipeline",
    "volume-kf-pipeline-token",
    "/var/run/secrets/kubeflow/pipelines",
  ];
  const serviceAccountToken = { path: "token", expirationSeconds: 7200, audience: "pipelines.kubeflow.org" };
  return {
    apiVersion: "kubeflow.org/v1alpha1",
    kind: "PodDefault",
    metadata: { name, namespace },
    spec: {
      desc: "Use the Pipelines API",
      selector: { matchLabels: { [name]: "true" } },
      env: [{ name: "KF_PIPELINES_SA_TOKEN_PATH", value: `${folder}/token` }],
      volumeMounts: [{ name: volume, mountPath: folder, readOnly: true }],
      volumes: [{ name: volume, projected: { sources: [{ serviceAccountToken }] } }],
    },
  };
}
