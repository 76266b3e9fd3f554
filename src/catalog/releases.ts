import { join } from "node:path";
import { KUEUE_VERSIONS, type KueueVersion, TRAINER_VERSIONS } from "../config/versions";
import { KubeflowError } from "../errors";
import { type Lock, readLock } from "../source/lock";
import { releaseAsset, type Remote } from "../source/remote";

export const DISTRIBUTION = "kubeflow/community-distribution";
export const DEFAULT_RELEASE = "26.03";
/** The source of Trainer 2.1, whichever release is the default. Its lock must go on being shipped. */
export const RELEASE_WITH_TRAINER_2_1 = "26.03";
const RELEASES = [DEFAULT_RELEASE];

export function shippedLock(name: string): Lock {
  return readLock(join(__dirname, "locks", `${name}.json`));
}

export function lockFor({ release = DEFAULT_RELEASE, lock }: { release?: string; lock?: string }): Lock {
  if (lock) return readLock(lock);
  if (RELEASES.includes(release)) return shippedLock(release);
  throw new KubeflowError(
    `release: no lock ships for "${release}". These do: ${RELEASES.map((each) => `"${each}"`).join(", ")}.`,
    `Run \`pulumi-kubeflow lock ${release} --out kubeflow.lock.json\`, and set \`lock\` to that file instead.`,
  );
}

/** Trainer 2.1 is not among these, because a release carries it. */
export function trainerBase(version: "2.2" | "2.3"): Remote {
  return {
    repository: "kubeflow/trainer",
    ref: TRAINER_VERSIONS[version],
    path: "manifests/overlays/kubeflow-platform",
  };
}

export function kueueBase(version: KueueVersion): Remote {
  return releaseAsset("kubernetes-sigs/kueue", KUEUE_VERSIONS[version]);
}

/** What `locks/add-ons.json` pins: sources that go with any release. */
export const ADD_ONS = [trainerBase("2.2"), trainerBase("2.3"), kueueBase("0.16"), kueueBase("0.17")];
