import type { ComponentKey, Settings, Site } from "../../config/component-schema";
import { KubeflowError, suggest } from "../../errors";
import { isSystemNamespace } from "../../manifest/kinds";
import type { Manifest } from "../../manifest/manifest";
import { unique } from "../../manifest/walk";
import { UPSTREAM_INGRESS } from "../../transform/routes";
import type { Definition } from "../definition";
import { staticUsersOf } from "../login";
import { clusterQueueNames, localQueue } from "./queues";

type Profile = NonNullable<Settings<"profiles">["profiles"]>[number];

export const profiles: Definition<"profiles"> = {
  requires: ({ profiles: listed = [] }) =>
    unique<ComponentKey>([
      "gateway",
      ...listed.flatMap(({ clusterQueue }): ComponentKey[] => (clusterQueue ? ["kueue"] : [])),
      ...listed.flatMap(({ pipelinesToken }): ComponentKey[] => (pipelinesToken ? ["notebooks", "pipelines"] : [])),
    ]),
  homes: () => ["kubeflow"],
  build({ profiles: listed }, { upstream, site }) {
    const shipped = upstream.objectsOf("profiles");
    const [first] = staticUsersOf(site);
    for (const { kind, spec } of shipped) if (kind === "Profile" && first) spec.owner.name = first.email;
    // With only outside logins, the example's owner is an address that somebody else could hold.
    const keepsExample = !listed && (first !== undefined || !(site.dex || site.oauth2Proxy));
    const own = (listed ?? []).flatMap((profile, at) =>
      profileObjects(profile, `components.profiles.profiles[${at}]`, site),
    );
    return { objects: [...shipped.filter(({ kind }) => keepsExample || kind !== "Profile"), ...own] };
  },
};

function profileObjects(
  { name, owner, contributors, quota, clusterQueue, pipelinesToken }: Profile,
  path: string,
  { kueue }: Site,
): Manifest[] {
  if (isSystemNamespace(name) || ["kubeflow", "kubeflow-system", "istio-system"].includes(name)) {
    throw new KubeflowError(
      `${path}.name: "${name}" is a namespace of the cluster or the platform, and a profile owns its namespace. Choose another.`,
    );
  }
  const queues = kueue ? clusterQueueNames(kueue) : [];
  if (clusterQueue && !queues.includes(clusterQueue)) {
    throw new KubeflowError(
      `${path}.clusterQueue: Kueue has no cluster queue "${clusterQueue}". ${suggest(clusterQueue, queues)}`,
    );
  }
  const spec = { owner: { kind: "User", name: owner }, resourceQuotaSpec: quota && { hard: quota } };
  return [
    { apiVersion: "kubeflow.org/v1beta1", kind: "Profile", metadata: { name }, spec },
    ...contributors.flatMap((contributor) => contributorObjects(name, contributor)),
    ...(clusterQueue ? [localQueue("default", name, clusterQueue)] : []),
    ...(pipelinesToken ? [pipelinesTokenDefault(name)] : []),
  ];
}

/** Named and annotated as the dashboard does it, so that it lists these contributors. */
function contributorObjects(namespace: string, { email, role }: Profile["contributors"][number]): Manifest[] {
  const name = `user-${email.toLowerCase().replace(/[^a-z0-9]+/g, "-")}-clusterrole-${role}`;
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
