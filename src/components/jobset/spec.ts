import { crdsAndWebhooksOf, namespaceToCreate, SECURE_METRICS, type MemberSpec } from "../base";
import {
  gateController,
  JOBSET_NAMES,
  placeController,
  TRAINER_NAMESPACE,
  trainerIn,
  trainerObjects,
} from "../trainer/provides";
import { type JobSetConfig, jobsetSchema, type JobSetSettings } from "./settings";

const MANAGER = "jobset-controller-manager";
const TRAINER_OF_JOBSET = { "0.10": "2.1", "0.11": "2.2", "0.12": "2.3" } as const;
const JOBSET_OF_TRAINER = { "2.1": "0.10", "2.2": "0.11", "2.3": "0.12" } as const;

export const jobset: MemberSpec<"JobSet", JobSetSettings, JobSetConfig> = {
  id: "jobset",
  className: "JobSet",
  settings: jobsetSchema,
  presets: ["all-in-one", "trainer", "batch"],
  source: { overlays: [{ path: /^applications\/trainer\//, names: JOBSET_NAMES }] },
  isUnneeded: ({ trainer }) =>
    trainer === false || (typeof trainer === "object" && "existing" in trainer && Boolean(trainer.existing)),
  // Unless it is told otherwise, JobSet is the one that comes with Trainer, and lives beside it.
  complete(settings, enabled) {
    const trainer = trainerIn(enabled);
    if (!trainer || settings.existing) return settings;
    const { version = trainer.version && JOBSET_OF_TRAINER[trainer.version], namespace = trainer.namespace } = settings;
    const { createNamespace = namespace === trainer.namespace ? trainer.createNamespace : undefined } = settings;
    return { ...settings, version, namespace, createNamespace };
  },
  sharedNamespaces: (settings) => namespaceToCreate(settings, TRAINER_NAMESPACE),
  workloads: {
    [MANAGER]: { replicas: "elected", metrics: SECURE_METRICS },
  },
  build(settings, { upstream, enabled }) {
    const { version, existing, image } = settings;
    const objects = trainerObjects("jobset", version && TRAINER_OF_JOBSET[version], upstream);
    placeController(objects, MANAGER, existing ?? settings);
    objects.push(...gateController(objects, MANAGER, "jobset-webhook-service", enabled));
    return existing ? { objects: [], external: crdsAndWebhooksOf(objects) } : { objects, chosenImages: [image] };
  },
};
