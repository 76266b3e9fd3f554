import { type Manifest, type V1LabelSelector, type V1MutatingWebhook, webhooksIn } from "../../manifest";

export const QUEUE_LABEL = "kueue.x-k8s.io/queue-name";
/** Kueue writes this annotation into the pod template of a queued StatefulSet or LeaderWorkerSet, and no label. */
const SUSPENDED_BY_PARENT = "kueue.x-k8s.io/pod-suspending-parent";

/** A LeaderWorkerSet's pods belong to StatefulSets too. A pod that has the queue's label goes to the other webhook. */
const OF_STATEFUL_SET: V1LabelSelector = {
  matchExpressions: [
    { key: "statefulset.kubernetes.io/pod-name", operator: "Exists" },
    { key: QUEUE_LABEL, operator: "DoesNotExist" },
  ],
};

/** Kueue's webhooks fail closed. On built-in kinds they get only what asks for a queue, so that nothing else waits for it. */
export function limitToQueuedObjects(objects: readonly Manifest[]): void {
  for (const object of objects.filter((each) => webhooksIn(each).length > 0))
    object.webhooks = webhooksIn(object).flatMap(narrowed);
}

function narrowed(webhook: V1MutatingWebhook): V1MutatingWebhook[] {
  const { rules = [] } = webhook;
  if (!rules.some(({ apiGroups = [] }) => apiGroups.some((group) => ["", "apps", "batch"].includes(group))))
    return [webhook];
  const labelled = { ...webhook, objectSelector: { matchExpressions: [{ key: QUEUE_LABEL, operator: "Exists" }] } };
  return rules.some(({ resources }) => resources?.includes("pods")) ? [labelled, forQueuedParent(webhook)] : [labelled];
}

/** A selector cannot say "or", nor read an annotation, so the pods that only their parent has marked need a second entry. */
function forQueuedParent(webhook: V1MutatingWebhook): V1MutatingWebhook {
  const expression = `has(object.metadata.annotations) && '${SUSPENDED_BY_PARENT}' in object.metadata.annotations`;
  const matchConditions = [...(webhook.matchConditions ?? []), { name: "parent-is-queued", expression }];
  return structuredClone({
    ...webhook,
    name: `parent.${webhook.name}`,
    objectSelector: OF_STATEFUL_SET,
    matchConditions,
  });
}
