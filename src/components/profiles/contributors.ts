import { fingerprint, type Manifest } from "../../manifest";
import { RBAC } from "../../plan/object-index";
import { UPSTREAM_INGRESS } from "../gateway/provides";
import { principalOf } from "../istio/provides";
import type { ContributorSettings } from "./settings";

type Contributor = Required<ContributorSettings>;

export const ROLE_BINDING = { apiVersion: `${RBAC}/v1`, kind: "RoleBinding" };
export const MESH_POLICY = { apiVersion: "security.istio.io/v1beta1", kind: "AuthorizationPolicy" };
/** What the profile controller makes for a profile's owner. */
export const OWNERS_BINDING = "namespaceAdmin";
export const OWNERS_POLICY = "ns-owner-access-istio";

/** TensorBoard, and reading the model registry. Allowing GET alone would not do, because a notebook's terminal opens with one. */
const FOR_VIEWERS = [
  { operation: { ports: ["6006"] } },
  { operation: { ports: ["8080"], methods: ["GET"], paths: ["/api/model_registry/*"] } },
];

function bindingNameOf({ email, role }: Contributor): string {
  return `user-${email.toLowerCase().replace(/[^a-z0-9]+/g, "-")}-clusterrole-${role}`;
}

/** A profile's contributors, with the platform's administrators among them. The dashboard would list a person with two roles twice. */
export function withAdmins(
  owner: string,
  contributors: readonly Contributor[],
  admins: readonly string[] = [],
): Contributor[] {
  return [
    ...contributors.filter(({ email }) => !admins.includes(email)),
    ...admins.filter((email) => email !== owner).map((email): Contributor => ({ email, role: "admin" })),
  ];
}

/** Named as the dashboard does it. Its names drop punctuation, so two addresses can come to the same one, and the first keeps it. */
export function contributorObjects(namespace: string, contributors: readonly Contributor[]): Manifest[] {
  const taken = new Set<string>();
  const principals = [
    principalOf(UPSTREAM_INGRESS.namespace, UPSTREAM_INGRESS.serviceAccount),
    principalOf("kubeflow", "ml-pipeline-ui"),
  ];
  return contributors.flatMap((contributor) => {
    const usual = bindingNameOf(contributor);
    const name = taken.has(usual) ? `${usual}-${fingerprint(contributor.email)}` : usual;
    taken.add(usual);
    return accessFor(contributor, { name, namespace }, [{ source: { principals } }]);
  });
}

/** A person's role, and their way through the mesh `from` these sources. The dashboard lists them by the annotations. */
export function accessFor({ email, role }: Contributor, identity: Manifest["metadata"], from: object[]): Manifest[] {
  const metadata = (): Manifest["metadata"] => ({ ...identity, annotations: { role, user: email } });
  const rule = {
    from: structuredClone(from),
    ...(role === "view" && { to: structuredClone(FOR_VIEWERS) }),
    when: [{ key: "request.headers[kubeflow-userid]", values: [email] }],
  };
  return [
    {
      ...ROLE_BINDING,
      metadata: metadata(),
      roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: `kubeflow-${role}` },
      subjects: [{ apiGroup: RBAC, kind: "User", name: email }],
    },
    { ...MESH_POLICY, metadata: metadata(), spec: { rules: [rule] } },
  ];
}
