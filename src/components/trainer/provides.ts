import { parse } from "semver";
import { type EnabledComponents, settingsReader } from "../../blueprint/spec";
import type { Upstream } from "../../blueprint/upstream";
import { annotate, editEmbeddedYaml, type Manifest, parseImage } from "../../manifest";
import type { Remote } from "../../source/remote";
import { restrictPods } from "../../transform/pod-security";
import { relocate } from "../../transform/relocate";
import { firstContainer, mustFind } from "../base";
import { gateWebhook } from "../profiles/provides";
import { TRAINER_VERSIONS, type TrainerConfig, type TrainerVersion } from "./settings";

export const trainerIn = settingsReader<TrainerConfig>("trainer");

export const TRAINER_NAMESPACE = "kubeflow-system";
export const TRAINER_MANAGER = "kubeflow-trainer-controller-manager";
/** Trainer's overlay holds JobSet too, whose objects have these names. */
export const JOBSET_NAMES = /^jobsets?[-.]/;
/** The source of Trainer 2.1, whichever release is the default. Its lock must go on being shipped. */
const RELEASE_WITH_TRAINER_2_1 = "26.03";
const WEBHOOK_PORT = 9443;
const CONFIG_FILE = "controller_manager_config.yaml";

/** The minor version of the Trainer that a release carries. */
export function bundledTrainerVersion(upstream: Upstream): string | undefined {
  if (!upstream.has("trainer")) return undefined;
  const deployments = upstream.objectsOf("trainer", upstream.release, ({ kind }) => kind === "Deployment");
  const version = parse(parseImage(firstContainer(deployments, TRAINER_MANAGER).image ?? "").tag);
  return version ? `${version.major}.${version.minor}` : undefined;
}

export function trainerAddOn(version: TrainerVersion): Remote {
  return {
    repository: "kubeflow/trainer",
    ref: TRAINER_VERSIONS[version],
    path: "manifests/overlays/kubeflow-platform",
  };
}

/** The objects of Trainer or of its JobSet. The release's own copy is preferred, since it is what `example` installs. */
export function trainerObjects(
  key: "trainer" | "jobset",
  version: TrainerVersion | undefined,
  upstream: Upstream,
): Manifest[] {
  if (!version || version === bundledTrainerVersion(upstream)) return upstream.objectsOf(key);
  if (version === "2.1") return upstream.objectsOf(key, upstream.shipped(RELEASE_WITH_TRAINER_2_1));
  const objects = upstream.addOn(
    trainerAddOn(version),
    ({ metadata }) => JOBSET_NAMES.test(metadata.name) === (key === "jobset"),
  );
  relocate(objects, "kubeflow", TRAINER_NAMESPACE);
  // The API server has no sidecar, so its calls to the webhook must pass by the pod's.
  for (const { kind, spec } of objects) {
    if (kind === "Deployment")
      annotate(spec.template, { "traffic.sidecar.istio.io/excludeInboundPorts": `${WEBHOOK_PORT}` });
  }
  return objects;
}

/** Applies the settings that JobSet and Trainer share. */
export function placeController(
  objects: Manifest[],
  deployment: string,
  { namespace = TRAINER_NAMESPACE, image }: { namespace?: string; image?: string },
): Manifest[] {
  relocate(objects, TRAINER_NAMESPACE, namespace);
  restrictPods(objects);
  if (image) mustFind(objects, "Deployment", deployment).spec.template.spec.containers[0].image = image;
  return objects;
}

/**
 * Gates the webhook of Trainer or of JobSet, and returns the objects to add. The first answers with what it finds in a namespace's
 * runtimes and JobSets, and the second with its pods and claims. A fork may lack the file that sets the port.
 */
export function gateController(
  objects: readonly Manifest[],
  deployment: string,
  service: string,
  enabled: EnabledComponents,
): Manifest[] {
  // As a class, Profiles is made after these two, so a login is taken as a sign of teams too.
  const hasTeams = enabled.profiles ?? enabled.oauth2Proxy;
  const config = objects.find(({ kind, data }) => kind === "ConfigMap" && data?.[CONFIG_FILE]);
  if (!hasTeams || !config) return [];
  // In a namespace of the user's choice, no network policy closes the new port.
  const listenOn = (port: number): void =>
    editEmbeddedYaml(config.data, CONFIG_FILE, (file) => {
      file.webhook = { ...file.webhook, host: "127.0.0.1", port };
    });
  return gateWebhook(objects, { deployment, service: [service, 443], port: WEBHOOK_PORT, listenOn });
}
