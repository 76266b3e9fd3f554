// PodDefaults serve notebooks and workspaces alike. Notebooks holds them while it is on, and Workspaces otherwise.
import type { Source } from "../../blueprint/spec";
import type { Upstream } from "../../blueprint/upstream";
import { findObject, type Manifest, type V1PolicyRule } from "../../manifest";
import { RBAC } from "../../plan/object-index";
import { byFlag, openToUsers, STATELESS } from "../base";
import { type GatedWebhook, gateWebhook } from "../profiles/provides";

const NAMES = /^poddefaults/;

/** From 26.03.1 they come with the dashboard, which a release has whether or not it has either of the two. */
export const POD_DEFAULTS_SOURCE: Source["overlays"][number] = {
  path: /^applications\/dashboard\//,
  names: NAMES,
  isIncidental: true,
};

/** It answers with the variables and volumes of a namespace's PodDefaults. */
const WEBHOOK: Omit<GatedWebhook, "deployment" | "service"> = { port: 4443, listenOn: byFlag("--webhookPort") };
const WEBHOOKS: GatedWebhook[] = [
  { ...WEBHOOK, deployment: "admission-webhook-deployment", service: ["admission-webhook-service", 443] },
  { ...WEBHOOK, deployment: "poddefaults-webhook-deployment", service: ["poddefaults-webhook-service", 443] },
];

const CRD = "poddefaults.kubeflow.org";

export const POD_DEFAULTS_WORKLOADS = Object.fromEntries(WEBHOOKS.map(({ deployment }) => [deployment, STATELESS]));

export function isOfPodDefaults({ metadata }: Manifest): boolean {
  return NAMES.test(metadata.name);
}

/** Their objects, which count as those of the first of the two components that the release has. */
export function podDefaultsIn(upstream: Upstream): Manifest[] {
  const owner = ["notebooks", "workspaces"].find((id) => upstream.has(id));
  return owner ? upstream.objectsOf(owner, upstream.release, isOfPodDefaults) : [];
}

/** Opens PodDefaults to a profile's people and closes their webhook to its pods. Returns the objects to add. */
export function guardPodDefaults(objects: readonly Manifest[]): Manifest[] {
  openToUsers(objects, CRD);
  // An upgrade deletes the former webhook last, and until then no pod starts in a profile unless that one answers too.
  const policy = findObject(objects, "NetworkPolicy", "poddefaults");
  if (policy) policy.spec.podSelector = { matchLabels: { app: "poddefaults" } };
  return [...WEBHOOKS.flatMap((webhook) => gateWebhook(objects, webhook)), ...editorsRole(objects)];
}

/** Upstream lets editors write PodDefaults only by a role of Notebooks' web app. */
function editorsRole(objects: readonly Manifest[]): Manifest[] {
  const writes = ({ resources, verbs }: V1PolicyRule): boolean =>
    Boolean(resources?.includes("poddefaults")) && verbs.includes("create");
  const hasOne = objects.some(({ metadata, rules }) => metadata.name.endsWith("-edit") && rules?.some(writes));
  if (hasOne || !findObject(objects, "CustomResourceDefinition", CRD)) return [];
  const labels = { "rbac.authorization.kubeflow.org/aggregate-to-kubeflow-edit": "true" };
  const rules = [
    { apiGroups: ["kubeflow.org"], resources: ["poddefaults"], verbs: ["create", "update", "patch", "delete"] },
  ];
  return [
    { apiVersion: `${RBAC}/v1`, kind: "ClusterRole", metadata: { name: "kubeflow-poddefaults-edit", labels }, rules },
  ];
}
