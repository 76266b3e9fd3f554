/** The tag that each minor version stands for. */
export const TRAINER_VERSIONS = { "2.1": "v2.1.0", "2.2": "v2.2.0", "2.3": "v2.3.0" } as const;
export const JOBSET_VERSIONS = { "0.10": "v0.10.1", "0.11": "v0.11.0", "0.12": "v0.12.0" } as const;
export const KUEUE_VERSIONS = { "0.16": "v0.16.9", "0.17": "v0.17.8" } as const;

export type TrainerVersion = keyof typeof TRAINER_VERSIONS;
export type JobSetVersion = keyof typeof JOBSET_VERSIONS;
export type KueueVersion = keyof typeof KUEUE_VERSIONS;

export const JOBSET_OF_TRAINER: Record<TrainerVersion, JobSetVersion> = { "2.1": "0.10", "2.2": "0.11", "2.3": "0.12" };
