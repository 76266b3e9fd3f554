import { join } from "node:path";
import { COMMAND } from "../../stacks/local/mirror";
import { execFileSync } from "node:child_process";

export const HAS_UPSTREAM = process.env.TEST_LOCKS !== undefined;

const locks = JSON.parse(process.env.TEST_LOCKS ?? "{}");

/** The setting that selects 26.03: the shipped lock, unless a mirror needed one of its own. */
export const RELEASE = locks["26.03"] ? { lock: locks["26.03"] } : {};

export function releaseAt(ref) {
  const file = join(process.env.TEST_SCRATCH!, `${ref}.lock.json`);
  if (!locks[ref]) execFileSync(process.execPath, [COMMAND, "lock", ref, "--out", file]);
  return { lock: (locks[ref] ??= file) };
}

export const nextRelease = () => releaseAt("26.03.1-rc.2");

const PLATFORM =
  "certManager istio gateway dex oauth2Proxy jobset trainer sparkOperator knative kserve pipelines katib notebooks tensorboards volumes profiles dashboard";

/** `components` with only these on. */
export function only(components) {
  return { ...Object.fromEntries(PLATFORM.split(" ").map((key) => [key, false])), ...components };
}
