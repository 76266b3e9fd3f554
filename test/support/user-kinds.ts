import { expect } from "vitest";

export const READ = ["get", "list", "watch"];
export const WRITE = ["create", "update", "patch", "delete"];

/** The namespaced kinds that a profile's members do not write, by the reason. Every other one is theirs. */
const NOT_FOR_USERS = {
  "they configure the platform, or could open a profile to others":
    /\.(istio\.io|cert-manager\.io|dex\.coreos\.com|inference\.networking\.(x-)?k8s\.io)$/,
  "controllers keep them":
    /\.internal\.knative\.dev$|\.metacontroller\.k8s\.io$|^workflow(artifactgctasks|tasksets|taskresults)\./,
  "they hold the quota, and `viewQueue` shows them": /\.kueue\.x-k8s\.io$/,
  "Pipelines' web app makes them": /^viewers\.kubeflow\.org$/,
  "it makes volumes on nodes' disks": /^localmodelnamespacecaches\.serving\.kserve\.io$/,
  "their controller makes routes and cluster-wide bindings": /^llminferenceservice(config)?s\./,
  "Pipelines describes its own install with one": /^applications\.app\.k8s\.io$/,
  "the cluster's own monitoring brings them": /\.monitoring\.coreos\.com$/,
};

/** Of these CRDs, the names of those whose objects users write. */
export function userKindsAmong(crds): string[] {
  return crds
    .filter(({ spec }) => spec.scope === "Namespaced")
    .map(({ metadata }) => metadata.name)
    .filter((name) => !Object.values(NOT_FOR_USERS).some((pattern) => pattern.test(name)));
}

/** Asks the API server whether a profile's editor may write, and its viewer only read, each kind that is for users. */
export async function expectUsersKinds(lab, namespace) {
  const kinds = userKindsAmong(await lab.list("crds"));
  expect(kinds.length).toBeGreaterThan(0);
  const questions = ["default-editor", "default-viewer"].flatMap((account) =>
    kinds.flatMap((kind) => [...READ, ...WRITE].map((verb) => ({ account, kind, verb }))),
  );
  const reviews = questions.map(({ account, kind, verb }) => {
    const [resource, ...group] = kind.split(".");
    const resourceAttributes = { namespace, verb, resource, group: group.join(".") };
    const spec = { user: `system:serviceaccount:${namespace}:${account}`, resourceAttributes };
    return { apiVersion: "authorization.k8s.io/v1", kind: "SubjectAccessReview", spec };
  });
  const answers = (await lab.kubectl(["create", "--validate=false", "-f-", "-o=jsonpath={.status.allowed} "], reviews))
    .trim()
    .split(/\s+/);
  expect(answers).toHaveLength(questions.length);
  const isDue = ({ account, verb }) => account === "default-editor" || READ.includes(verb);
  expect(questions.filter((question, at) => answers[at] !== String(isDue(question)))).toEqual([]);
}
