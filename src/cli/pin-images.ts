import { STEPS } from "../components";
import { namesToPin } from "../report/images";
import type { Lock } from "../source/lock";
import { loginFinder } from "../source/registry-logins";
import { imagesOfSteps } from "../verify/jobs";
import { load, refuseEncrypted } from "./command";

/** The digests of the images that a config pulls under a lock, from the registries that it pulls them from. */
export async function pinImages(lock: Lock, files: string[]): Promise<Record<string, string>> {
  const { blueprint, bindings } = load(files, () => lock);
  const names = namesToPin(blueprint, imagesOfSteps(blueprint, STEPS));
  refuseEncrypted(names);
  const pullSecrets = [...bindings].flatMap(([name, { value }]) =>
    name.endsWith(".dockerConfigJson") && typeof value === "string" ? value : [],
  );
  // Its HTTP client is slow to load, and no other command needs it.
  const { digestsOf } = await import("../source/registry.js");
  return digestsOf(names, loginFinder(pullSecrets));
}
