import type { EnabledComponents } from "../../blueprint/spec";
import { KubeflowError, suggest } from "../../errors";
import { fingerprint, type Manifest } from "../../manifest";
import { UPSTREAM_INGRESS } from "../gateway/provides";
import { principalOf } from "../istio/provides";
import { clusterQueueNames, localQueue } from "../kueue/provides";
import { profileOf } from "./provides";
import type { ProfilesConfig } from "./settings";

type Profile = NonNullable<ProfilesConfig["profiles"]>[number];

type Contributor = Profile["contributors"][number];

/** TensorBoard, and reading the model registry. Allowing GET alone would not do, because a notebook's terminal opens with one. */
const FOR_VIEWERS = [
  { operation: { ports: ["6006"] } },
  { operation: { ports: ["8080"], methods: ["GET"], paths: ["/api/model_registry/*"] } },
];

/** A profile, and what its settings put in its namespace. */
export function profileObjects(
  { name, owner, contributors, quota, clusterQueue, pipelinesToken }: Profile,
  path: string,
  enabled: EnabledComponents,
): Manifest[] {
  const queues = clusterQueueNames(enabled);
  if (clusterQueue && !queues.includes(clusterQueue)) {
    throw new KubeflowError(
      `${path}.clusterQueue: Kueue has no cluster queue "${clusterQueue}". ${suggest(clusterQueue, queues)}`,
    );
  }
  return [
    profileOf(name, owner, quota),
    ...contributors.flatMap((contributor) => contributorObjects(name, contributor, contributors)),
    ...(clusterQueue ? [localQueue("default", name, clusterQueue)] : []),
    ...(pipelinesToken ? [pipelinesTokenDefault(name)] : []),
  ];
}

function bindingNameOf({ email, role }: Contributor): string {
  return `user-${email.toLowerCase().replace(/[^a-z0-9]+/g, "-")}-clusterrole-${role}`;
}

/** Named and annotated as the dashboard does it, so that it lists these contributors. */
export function contributorObjects(
  namespace: string,
  contributor: Contributor,
  all: readonly Contributor[],
): Manifest[] {
  const { email, role } = contributor;
  const usual = bindingNameOf(contributor);
  // The dashboard's names drop punctuation, so two addresses can come to the same one. The first keeps it.
  const name =
    all.find((each) => bindingNameOf(each) === usual) === contributor ? usual : `${usual}-${fingerprint(email)}`;
  const metadata = (): Manifest["metadata"] => ({ name, namespace, annotations: { role, user: email } });
  const apiGroup = "rbac.authorization.k8s.io";
  const principals = [
    principalOf(UPSTREAM_INGRESS.namespace, UPSTREAM_INGRESS.serviceAccount),
    principalOf("kubeflow", "ml-pipeline-ui"),
  ];
  const rule = {
    from: [{ source: { principals } }],
    ...(role === "view" && { to: structuredClone(FOR_VIEWERS) }),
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
