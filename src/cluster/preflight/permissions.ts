import { groupBy, groupOf, podTemplateOf, unique } from "../../manifest";
import { ApiError, type Cluster } from "../cluster";
import { type Check, error } from "./check";

interface Attributes {
  group: string;
  resource: string;
  verb: string;
  namespace?: string;
}

async function isAllowed(cluster: Cluster, resourceAttributes: Attributes): Promise<boolean> {
  const review = {
    apiVersion: "authorization.k8s.io/v1",
    kind: "SelfSubjectAccessReview",
    metadata: { name: "" },
    spec: { resourceAttributes },
  };
  const reply = await cluster.dryRun(review);
  if (reply.status >= 300) throw new ApiError(reply);
  return reply.body.status.allowed;
}

const VERBS = ["get", "list", "watch", "create", "patch", "delete"];

export const permissions: Check<"cluster" | "objects"> = async ({ cluster, objects }) => {
  if (await isAllowed(cluster, { group: "*", resource: "*", verb: "*" })) return [];
  const wanted = objects.flatMap((object): Attributes[] => {
    const { namespace } = object.metadata;
    const on = (group: string, resource: string, verbs: string[]): Attributes[] =>
      verbs.map((verb) => ({ group, resource, verb, namespace }));
    // The API server lets nobody grant rights that they lack, unless they may `escalate` and `bind`.
    const grants = /^(Cluster)?Role$/.test(object.kind) ? ["escalate", "bind"] : [];
    return [
      ...on(groupOf(object), cluster.pluralOf(object), [...VERBS, ...grants]),
      ...(podTemplateOf(object) ? [...on("", "pods", ["list", "create"]), ...on("apps", "replicasets", ["list"])] : []),
    ];
  });
  const lists = ["namespaces", "nodes", "persistentvolumeclaims"].map((resource) => ({
    group: "",
    resource,
    verb: "list",
  }));
  const distinct = [...new Map([...wanted, ...lists].map((each) => [JSON.stringify(each), each])).values()];
  const verdicts = await Promise.all(distinct.map((each) => isAllowed(cluster, each)));
  const denied = groupBy(
    distinct.filter((_, at) => !verdicts[at]),
    ({ group, resource }) => [resource, group].filter(Boolean).join("."),
  );
  if (denied.size === 0) return [];
  const lines = [...denied].map(([resource, all]) => `${resource} (${unique(all.map(({ verb }) => verb)).join(", ")})`);
  const fix = "Grant them, or install as cluster-admin: Kubeflow creates CRDs, webhooks and cluster roles.";
  return [error(`The cluster's user lacks rights on ${lines.join("; ")}.`, fix)];
};
