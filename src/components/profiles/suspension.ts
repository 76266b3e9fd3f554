import { type Cluster, core, named } from "../../cluster/cluster";
import { notYet, OK, poll } from "../../cluster/poll";
import { KubeflowError } from "../../errors";
import type { Manifest } from "../../manifest";
import { admissionPolicy, onWrite } from "../base";
import { UPSTREAM_INGRESS } from "../gateway/provides";
import { principalOf } from "../istio/provides";
import { PROFILE_KEY } from "../pipelines/provides";
import { MESH_POLICY } from "./contributors";
import type { Updating } from "./live";
import { CONTROLLERS_ACCOUNTS } from "./provides";

/** A denial outweighs every policy that the team has, and so none of those is touched. The platform's servers ask RBAC. */
export function closeSuspended(namespace: string, admins: readonly string[] = []): Manifest {
  const gateway = principalOf(UPSTREAM_INGRESS.namespace, UPSTREAM_INGRESS.serviceAccount);
  const rules = [
    { from: [{ source: { notNamespaces: [namespace, "kubeflow"], notPrincipals: [gateway] } }] },
    {
      from: [{ source: { principals: [gateway] } }],
      ...(admins.length > 0 && { when: [{ key: "request.headers[kubeflow-userid]", notValues: [...admins] }] }),
    },
  ];
  return { ...MESH_POLICY, metadata: { name: "suspended", namespace }, spec: { action: "DENY", rules } };
}

/** The controller keeps its two accounts bound, and the kubelet would soon give each running pod a new token of theirs. */
export function refuseTokensIn(suspended: readonly string[]): Manifest[] {
  if (suspended.length === 0) return [];
  const names = { key: "kubernetes.io/metadata.name", operator: "In", values: [...suspended].sort() };
  return admissionPolicy("kubeflow-profile-suspended", {
    matchConstraints: {
      namespaceSelector: { matchExpressions: [names] },
      resourceRules: [onWrite("", ["serviceaccounts/token"], ["CREATE"])],
    },
    validations: [
      {
        expression: `!(request.name in ${JSON.stringify(CONTROLLERS_ACCOUNTS)})`,
        message: "This profile is suspended, so this account gets no token.",
      },
    ],
  });
}

/** A token ends with its account, and so does a cloud identity's annotation. The controller makes the accounts again. */
export async function revokeTokens(cluster: Cluster, namespace: string): Promise<void> {
  for (const name of CONTROLLERS_ACCOUNTS) await cluster.delete(named(core("ServiceAccount"), name, namespace));
}

/** Pipelines' hook drops a suspended profile's Secret only once the store has revoked the key in it. */
export async function untilKeyIsRevoked(
  { metadata: { name } }: Manifest,
  { cluster, patience, warn }: Updating,
): Promise<void> {
  const query = { fieldSelector: `metadata.name=${PROFILE_KEY}` };
  const verdict = await poll(async () => {
    const secrets = await cluster.listMetadata(core("Secret"), name, query);
    return secrets.length > 0 ? notYet("it still has its storage key") : OK;
  }, patience);
  if (verdict.ok) return;
  if (patience.seconds === 0)
    return warn(
      `Profile/${name} is suspended, but this run waits for nothing, and ${verdict.why}. The key is revoked once Secret/${name}/${PROFILE_KEY} is gone.`,
    );
  throw new KubeflowError(
    `Profile/${name} is suspended, but after ${patience.seconds} s ${verdict.why}.`,
    `Read the log of Deployment/kubeflow/kubeflow-pipelines-profile-controller, which revokes it. If Pipelines is off, delete Secret/${name}/${PROFILE_KEY}.`,
  );
}
