// Katib's metrics collector reports once every other process of a trial's pod has ended, and a sidecar never ends.
import { editEmbeddedYaml, type Manifest, type V1MutatingWebhook, webhooksIn } from "../../manifest";
import { asksForInjectedCa } from "../../plan/webhooks";
import { mustFind } from "../base";
import { gateWebhook } from "../profiles/provides";
import { TRIAL_POD } from "./provides";

/** The API server calls mutating webhooks in the order of their configurations' names, and Istio's start with `istio-`. */
const EARLY = "before-istio.katib.kubeflow.org";

const admitsPods = ({ rules = [] }: V1MutatingWebhook): boolean =>
  rules.some(({ resources }) => resources?.includes("pods"));

/**
 * Only Katib's webhook can tell a trial's pod from any other Job's, and it labels the pod. So that the injector sees that
 * label, the webhook is copied into a configuration that is called first, which is returned.
 */
export function labelTrialsFirst(objects: readonly Manifest[]): Manifest[] {
  // A Katib that makes its own certificate writes the CA only into the configuration whose name it knows.
  const configuration = objects.find(
    (each) =>
      each.kind === "MutatingWebhookConfiguration" && asksForInjectedCa(each) && webhooksIn(each).some(admitsPods),
  );
  if (!configuration) return [];
  const { apiVersion, kind, metadata } = configuration;
  const forPods = webhooksIn(configuration).filter(admitsPods);
  const early = structuredClone({ apiVersion, kind, metadata: { ...metadata, name: EARLY }, webhooks: forPods });
  // Upstream's entry stays, since server-side apply cannot remove one whose CA cert-manager has applied too.
  for (const webhook of forPods) {
    const notYetLabelled = { key: TRIAL_POD, operator: "DoesNotExist" };
    const matchExpressions = [...(webhook.objectSelector?.matchExpressions ?? []), notYetLabelled];
    webhook.objectSelector = { ...webhook.objectSelector, matchExpressions };
  }
  return [early];
}

/** A trial still has a sidecar if it asks for one. */
export function awaitOnlyTraining(objects: readonly Manifest[]): void {
  editEmbeddedYaml(mustFind(objects, "ConfigMap", "katib-config").data, "katib-config.yaml", ({ runtime }) => {
    for (const collector of runtime?.metricsCollectors ?? []) collector.waitAllProcesses ??= false;
  });
}

/** The webhook answers with the metrics and the command of the trial that a pod names. Returns the objects to add. */
export function gateTrials(objects: readonly Manifest[]): Manifest[] {
  const listenOn = (port: number): void =>
    editEmbeddedYaml(mustFind(objects, "ConfigMap", "katib-config").data, "katib-config.yaml", ({ init }) => {
      init.controller.webhookPort = port;
    });
  return gateWebhook(objects, {
    deployment: "katib-controller",
    service: ["katib-controller", 443],
    port: 8443,
    listenOn,
  });
}
