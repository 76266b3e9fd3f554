import { fingerprint, type Manifest } from "../../manifest";
import { RBAC } from "../../plan/object-index";
import { UPSTREAM_INGRESS } from "../gateway/provides";
import { principalOf } from "../istio/provides";
import { NO_MEMBER } from "./provides";
import type { ContributorSettings } from "./settings";

interface Contributor extends Required<ContributorSettings> {
  /** For one of the platform's administrators, the role that they have as a member, which decides what pages they open. */
  readonly asMember?: Required<ContributorSettings>["role"] | "none";
}

export const ROLE_BINDING = { apiVersion: `${RBAC}/v1`, kind: "RoleBinding" };
export const MESH_POLICY = { apiVersion: "security.istio.io/v1beta1", kind: "AuthorizationPolicy" };
/** What the profile controller makes for a profile's owner. */
export const OWNERS_BINDING = "namespaceAdmin";
export const OWNERS_POLICY = "ns-owner-access-istio";

/** In some releases Pipelines' web app reads a profile's artifacts through a pod there. */
const PIPELINES_APP = principalOf("kubeflow", "ml-pipeline-ui");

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
    ...admins
      .filter((email) => email !== owner)
      .map((email): Contributor => {
        const asMember = contributors.find((each) => each.email === email)?.role ?? "none";
        return { email, role: "admin", asMember };
      }),
  ];
}

/** Named as the dashboard does it. Its names drop punctuation, so two addresses can come to the same one, and the first keeps it. */
export function contributorObjects(namespace: string, contributors: readonly Contributor[]): Manifest[] {
  const taken = new Set<string>();
  const principals = [principalOf(UPSTREAM_INGRESS.namespace, UPSTREAM_INGRESS.serviceAccount), PIPELINES_APP];
  return contributors.flatMap((contributor) => {
    const usual = bindingNameOf(contributor);
    const name = taken.has(usual) ? `${usual}-${fingerprint(contributor.email)}` : usual;
    taken.add(usual);
    return accessFor(contributor, { name, namespace }, principals);
  });
}

/**
 * A person's role, and their way through the mesh by these principals. The dashboard lists them by the annotations. A team's
 * page acts with its visitor's session, so an administrator who is no member comes only through Pipelines' web app.
 */
export function accessFor(
  { email, role, asMember = role }: Contributor,
  identity: Manifest["metadata"],
  principals: readonly string[],
): Manifest[] {
  const annotations = { role, user: email, ...(asMember === "none" && { [NO_MEMBER]: "true" }) };
  const metadata = (): Manifest["metadata"] => ({ ...identity, annotations: { ...annotations } });
  const ruleFor = (callers: readonly string[], isViewer = false): object => ({
    from: [{ source: { principals: [...callers] } }],
    ...(isViewer && { to: structuredClone(FOR_VIEWERS) }),
    when: [{ key: "request.headers[kubeflow-userid]", values: [email] }],
  });
  // The trust domain may be another.
  const apps = principals.filter((each) => each.endsWith(PIPELINES_APP.slice(PIPELINES_APP.indexOf("/"))));
  const rules = [
    ...(asMember === "none" ? [] : [ruleFor(principals, asMember === "view")]),
    ...(role === "admin" && ["none", "view"].includes(asMember) && apps.length > 0 ? [ruleFor(apps)] : []),
  ];
  return [
    {
      ...ROLE_BINDING,
      metadata: metadata(),
      roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: `kubeflow-${role}` },
      subjects: [{ apiGroup: RBAC, kind: "User", name: email }],
    },
    { ...MESH_POLICY, metadata: metadata(), spec: { rules } },
  ];
}
