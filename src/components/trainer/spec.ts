import type { z } from "zod";
import type { ComponentPart } from "../../blueprint/spec";
import { isCrd, type Manifest } from "../../manifest";
import type { Usage } from "../../plan/model";
import { INJECT } from "../../plan/injection";
import {
  chooseRuntimes,
  crdsAndWebhooksOf,
  namespaceToCreate,
  openToUsers,
  SECURE_METRICS,
  type MemberSpec,
} from "../base";
import {
  gateController,
  placeController,
  TRAINER_MANAGER,
  TRAINER_NAMESPACE,
  trainerAddOn,
  trainerObjects,
} from "./provides";
import { crdsSchema, managerSchema, runtimesSchema, trainerSchema } from "./settings";
import type { TrainerConfig, TrainerPart, TrainerSettings } from "./settings";
import { trustCaInInitializers } from "./trusted-ca";
import { trainJob } from "./verify";

function partOf(object: Manifest): TrainerPart {
  if (isCrd(object)) return "crds";
  return object.kind.endsWith("TrainingRuntime") ? "runtimes" : "manager";
}

export function needsJobSet({ existing, part = "manager" }: TrainerConfig): boolean {
  return !existing && part === "manager";
}

export interface PartType extends ComponentPart {
  readonly part: TrainerPart;
}

function partType(part: TrainerPart, className: string, settings: z.ZodObject): PartType {
  return { id: `trainer-${part}`, className, settings, part, holds: (object) => partOf(object) === part };
}

export const trainerCrds = partType("crds", "TrainerCrds", crdsSchema);
export const trainerManager = partType("manager", "TrainerManager", managerSchema);
export const trainerRuntimes = partType("runtimes", "TrainingRuntimes", runtimesSchema);

const apiVersion = "trainer.kubeflow.org/v1alpha1";

const RUNTIMES = { setting: "components.trainer.runtimes", className: "Trainer", kind: "TrainingRuntime" };

const RUNTIME_USAGES = ["ClusterTrainingRuntime", "TrainingRuntime"].map((kind): Usage => ({
  used: { apiVersion, kind },
  user: { apiVersion, kind: "TrainJob" },
  uses: ({ metadata, spec }, { name, namespace = metadata.namespace }) =>
    (spec?.runtimeRef?.kind ?? "ClusterTrainingRuntime") === kind &&
    spec?.runtimeRef?.name === name &&
    metadata.namespace === namespace,
}));

/**
 * A job's nodes call each other on ports that no Service names. A sidecar sends such calls with no identity, and the
 * sidecar at the other end refuses them. A runtime that says whether it wants one is left as it is.
 */
function leaveOutSidecars({ spec }: Manifest): void {
  for (const job of spec?.template?.spec?.replicatedJobs ?? []) {
    const pod = job.template?.spec?.template;
    if (pod && !(INJECT in { ...pod.metadata?.annotations, ...pod.metadata?.labels }))
      pod.metadata = { ...pod.metadata, labels: { ...pod.metadata?.labels, [INJECT]: "false" } };
  }
}

export const trainer: MemberSpec<"Trainer", TrainerSettings, TrainerConfig> = {
  id: "trainer",
  className: "Trainer",
  settings: trainerSchema,
  presets: ["all-in-one", "trainer", "batch"],
  source: { overlays: [{ path: /^applications\/trainer\// }], addOns: [trainerAddOn("2.2"), trainerAddOn("2.3")] },
  parts: [trainerCrds, trainerManager, trainerRuntimes],
  complete: (settings, _, preset) =>
    preset === "batch" ? { ...settings, version: settings.version ?? "2.2" } : settings,
  requires: (settings) => (needsJobSet(settings) ? ["jobset"] : []),
  sharedNamespaces: (settings) => (needsJobSet(settings) ? namespaceToCreate(settings, TRAINER_NAMESPACE) : []),
  build(settings, context) {
    const shipped = trainerObjects("trainer", settings.version, context.upstream);
    const all = placeController(shipped, TRAINER_MANAGER, settings.existing ?? settings);
    all.push(...gateController(all, TRAINER_MANAGER, TRAINER_MANAGER, context.enabled));
    openToUsers(
      all,
      "trainjobs.trainer.kubeflow.org",
      "trainingruntimes.trainer.kubeflow.org",
      "jobsets.jobset.x-k8s.io",
    );
    const part = (name: TrainerPart): Manifest[] => all.filter((object) => partOf(object) === name);
    const isWanted = (name: TrainerPart): boolean => (settings.part ?? name) === name;
    const owns = (name: TrainerPart): boolean =>
      isWanted(name) && !settings.existing && (name !== "crds" || settings.crds !== false);
    part("runtimes").forEach(leaveOutSidecars);
    if (context.common.trustedCa) part("runtimes").forEach(trustCaInInitializers);
    const chosen = settings.runtimes ?? (settings.existing ? "none" : "all");
    const runtimes = isWanted("runtimes") ? chooseRuntimes(part("runtimes"), chosen, RUNTIMES, context.upstream) : [];
    return {
      objects: [...(owns("crds") ? part("crds") : []), ...(owns("manager") ? part("manager") : []), ...runtimes],
      usersOwn: runtimes.filter((runtime) => !all.includes(runtime)),
      external: [
        ...(owns("crds") ? [] : part("crds")),
        ...(owns("manager") || !isWanted("runtimes") ? [] : crdsAndWebhooksOf(part("manager"))),
      ],
      chosenImages: [settings.image],
    };
  },
  workloads: {
    [TRAINER_MANAGER]: { replicas: "elected", metrics: SECURE_METRICS },
  },
  facts: { clusterScoped: ["trainer.kubeflow.org/ClusterTrainingRuntime"], lookups: RUNTIME_USAGES },
  preflight: { oldestKubernetes: "1.31", usages: RUNTIME_USAGES },
  verify: [trainJob],
};
