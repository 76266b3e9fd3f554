// Policies add up, so an app is behind the login only where no others admit more, and where ours select all of its pods.
import type { BuildContext } from "../../blueprint/spec";
import { KubeflowError } from "../../errors";
import { type Labels, type Manifest, selects, type V1ServicePort } from "../../manifest";
import { PROFILE_LABELS } from "../profiles/provides";
import type { App } from "./provides";

/** These are built last, so they are not among the earlier objects. */
const SHARED = ["kubeflow", "kubeflow-system"];

export function refuseSharedNamespace(
  { name, namespace }: App,
  { earlier, live = [], inOverlays }: BuildContext,
): void {
  const find = (objects: readonly Manifest[], kind: string): Manifest | undefined =>
    objects.find((each) => each.kind === kind && each.metadata.name === namespace);
  const namespaces = [find(live, "Namespace"), inOverlays?.("Namespace", undefined, namespace)];
  const isProfile =
    Boolean(find(earlier, "Profile") ?? inOverlays?.("Profile", undefined, namespace)) ||
    namespaces.some((each) => each && selects({ matchLabels: PROFILE_LABELS }, each.metadata.labels));
  const hasPolicies = earlier.some(
    ({ kind, metadata }) => kind === "NetworkPolicy" && metadata.namespace === namespace,
  );
  if (!isProfile && !hasPolicies && !SHARED.includes(namespace)) return;
  throw new KubeflowError(
    `apps.${name}.namespace: ${namespace} is ${isProfile ? "a profile" : "the platform's"}, so its policies would let other pods call the app and claim to be any user.`,
    "Move the app to a namespace of its own.",
  );
}

/** The labels of the pods to guard. Only the Service's own are sure to be on every pod that it leads to. */
export function selectorOf({ name, port, selector, service: serviceName }: App, service: Manifest | undefined): Labels {
  // A plan that has not seen the Service shows the usual label. `needsCluster` keeps an update from writing that.
  if (!service) return selector ?? { app: serviceName };
  const ports: number[] = (service.spec?.ports ?? []).map((each: V1ServicePort) => each.port);
  if (!ports.includes(port))
    throw new KubeflowError(
      `apps.${name}.port: the Service has no port ${port}. It has ${ports.join(", ") || "none"}.`,
    );
  const own: Labels = (service.spec.type !== "ExternalName" && service.spec.selector) || {};
  if (Object.keys(own).length === 0)
    throw new KubeflowError(
      `apps.${name}.service: selects no pods, so nothing says which to put behind the login.`,
      "Name a Service that has a selector.",
    );
  if (selects({ matchLabels: selector }, own)) return selector ?? own;
  throw new KubeflowError(
    `apps.${name}.selector: may miss the app's pods, which any pod could then call, because the Service selects ${JSON.stringify(own)}.`,
    "Give those labels, or remove `selector`.",
  );
}
