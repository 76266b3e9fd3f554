import { parse } from "semver";
import type { Settings } from "../../config/component-schema";
import { JOBSET_OF_TRAINER, type TrainerVersion } from "../../config/versions";
import { KubeflowError, suggest } from "../../errors";
import { parseImage } from "../../manifest/image";
import { annotate, isDefinition, type Manifest } from "../../manifest/manifest";
import { checkManifest } from "../../manifest/yaml";
import { restrictPods } from "../../transform/pod-security";
import { relocate } from "../../transform/relocate";
import {
  type Context,
  contractOf,
  type Definition,
  firstContainer,
  homeOf,
  mustFind,
  type TrainerPart,
} from "../definition";
import { isJobSet } from "../ownership";
import { RELEASE_WITH_TRAINER_2_1, trainerBase } from "../releases";
import type { Upstream } from "../upstream";

const NAMESPACE = "kubeflow-system";
const MANAGER = "kubeflow-trainer-controller-manager";

export function trainerPartOf(object: Manifest): TrainerPart {
  if (isDefinition(object)) return "crds";
  return object.kind.endsWith("TrainingRuntime") ? "runtimes" : "manager";
}

/** The minor version of the Trainer that a release carries. */
export function bundledTrainerVersion(upstream: Upstream): string | undefined {
  if (!upstream.has("trainer")) return undefined;
  const deployments = upstream.objectsOf("trainer", upstream.release, ({ kind }) => kind === "Deployment");
  const version = parse(parseImage(firstContainer(deployments, MANAGER).image).tag);
  return version ? `${version.major}.${version.minor}` : undefined;
}

/** Trainer's overlay holds JobSet too. The release's own copy is preferred, since it is what `example` installs. */
function bundle(key: "trainer" | "jobset", version: TrainerVersion | undefined, upstream: Upstream): Manifest[] {
  if (!version || version === bundledTrainerVersion(upstream)) return upstream.objectsOf(key);
  if (version === "2.1") return upstream.objectsOf(key, upstream.shipped(RELEASE_WITH_TRAINER_2_1));
  const objects = upstream.addOn(trainerBase(version), (object) => isJobSet(object) === (key === "jobset"));
  relocate(objects, "kubeflow", NAMESPACE);
  // The API server has no sidecar, so its calls to the webhook must pass by the pod's.
  for (const { kind, spec } of objects) {
    if (kind === "Deployment") annotate(spec.template, { "traffic.sidecar.istio.io/excludeInboundPorts": "9443" });
  }
  return objects;
}

function place(
  objects: Manifest[],
  deployment: string,
  { namespace = NAMESPACE, image }: { namespace?: string; image?: string },
): Manifest[] {
  relocate(objects, NAMESPACE, namespace);
  restrictPods(objects);
  if (image) mustFind(objects, "Deployment", deployment).spec.template.spec.containers[0].image = image;
  return objects;
}

export const jobset: Definition<"jobset"> = {
  homes: (settings) => homeOf(settings, NAMESPACE),
  build(settings, { upstream }) {
    const version = (Object.keys(JOBSET_OF_TRAINER) as TrainerVersion[]).find(
      (each) => JOBSET_OF_TRAINER[each] === settings.version,
    );
    const objects = place(
      bundle("jobset", version, upstream),
      "jobset-controller-manager",
      settings.existing ?? settings,
    );
    return settings.existing ? { objects: [], external: contractOf(objects) } : { objects };
  },
};

export const trainer: Definition<"trainer"> = {
  requires: ({ existing }) => (existing ? [] : ["jobset"]),
  homes: (settings) => homeOf(settings, NAMESPACE),
  build(settings, context) {
    const all = place(bundle("trainer", settings.version, context.upstream), MANAGER, settings.existing ?? settings);
    const part = (name: TrainerPart): Manifest[] => all.filter((object) => trainerPartOf(object) === name);
    const owns = (name: TrainerPart): boolean =>
      context.trainerParts.includes(name) && !settings.existing && (name !== "crds" || settings.crds !== false);
    const runtimes = context.trainerParts.includes("runtimes")
      ? chooseRuntimes(part("runtimes"), settings, context)
      : [];
    return {
      objects: [...(owns("crds") ? part("crds") : []), ...(owns("manager") ? part("manager") : []), ...runtimes],
      usersOwn: runtimes.filter((runtime) => !all.includes(runtime)),
      external: [
        ...(owns("crds") ? [] : part("crds")),
        ...(owns("manager") || !context.trainerParts.includes("runtimes") ? [] : contractOf(part("manager"))),
      ],
    };
  },
};

function chooseRuntimes(
  shipped: Manifest[],
  { existing, runtimes = existing ? "none" : "all" }: Settings<"trainer">,
  { upstream }: Context,
): Manifest[] {
  if (typeof runtimes === "string") return runtimes === "all" ? shipped : [];
  const names = shipped.map(({ metadata }) => metadata.name);
  return runtimes.map((runtime, at) => {
    const path = `components.trainer.runtimes[${at}]`;
    if (typeof runtime === "string") {
      if (names.includes(runtime)) return shipped[names.indexOf(runtime)];
      throw new KubeflowError(`${path}: this Trainer has no runtime "${runtime}". ${suggest(runtime, names)}`);
    }
    const object = checkManifest(
      { apiVersion: shipped[0]?.apiVersion, kind: "ClusterTrainingRuntime", ...runtime },
      path,
    );
    if (trainerPartOf(object) === "runtimes") return upstream.adopt({ object, where: () => path });
    throw new KubeflowError(
      `${path}.kind: must be ClusterTrainingRuntime or TrainingRuntime.`,
      "Put other objects under `overlays`.",
    );
  });
}
