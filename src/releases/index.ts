import { join } from "node:path";
import { KubeflowError } from "../errors";
import { type Lock, readLock } from "../source/lock";

export const DISTRIBUTION = "kubeflow/community-distribution";
export const DEFAULT_RELEASE = "26.03";
export const RELEASES = ["26.03", "26.03.1"];
/** What others have installed is held to this release's objects, which every later one has too. */
export const OLDEST_RELEASE = RELEASES[0];

/** `KUBEFLOW_ADD_ONS_LOCK` is for a mirror that has a stand-in for one of the add-ons' files. */
export function shippedLock(name: string): Lock {
  const own = name === "add-ons" && process.env.KUBEFLOW_ADD_ONS_LOCK;
  return readLock(own || join(__dirname, "locks", `${name}.json`));
}

/** Whether a lock pins upstream's own `example`, and no fork. */
export function isUpstreams({ repositories: [{ name }], entry = "example" }: Lock): boolean {
  return name === DISTRIBUTION && entry === "example";
}

/** The settings that choose a release. */
export interface ReleaseChoice {
  release?: string;
  lock?: string;
}

export function namesRelease({ release, lock }: ReleaseChoice): boolean {
  return Boolean(release ?? lock);
}

export function lockFor({ release = DEFAULT_RELEASE, lock }: ReleaseChoice): Lock {
  if (lock) return readLock(lock);
  if (RELEASES.includes(release)) return shippedLock(release);
  throw new KubeflowError(
    `release: no lock ships for "${release}". These do: ${RELEASES.map((each) => `"${each}"`).join(", ")}.`,
    `Run \`pulumi-kubeflow lock ${release} --out kubeflow.lock.json\`, and set \`lock\` to that file instead.`,
  );
}
