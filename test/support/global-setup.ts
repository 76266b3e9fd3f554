import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { EnvHttpProxyAgent, fetch } from "undici";
import { commitOf, completeMirror, useMirror } from "../../stacks/local/mirror";
import { CACHE } from "../../stacks/local/shell";
import { needKustomize } from "../../stacks/local/tools";
import { PROFILE_SCRIPT } from "./profile-script";

async function reachesGitHub() {
  const options = { method: "HEAD", dispatcher: new EnvHttpProxyAgent(), signal: AbortSignal.timeout(5000) };
  return fetch("https://github.com", options).then(
    ({ ok }) => ok,
    () => false,
  );
}

/** Finds upstream's files and tells the tests through the environment. Returns the clean-up. */
export default async function setUp() {
  const mirror = useMirror();
  await needKustomize();
  // A world that outlives this run has a stack whose lock is in here.
  const kept = process.env.KUBEFLOW_KEEP_WORLDS;
  const scratch = kept ? join(kept, "scratch") : mkdtempSync(join(tmpdir(), "pulumi-kubeflow-test-"));
  mkdirSync(scratch, { recursive: true });
  process.env.TEST_SCRATCH = scratch;
  process.env.KUBEFLOW_CACHE ??= join(CACHE, "test");
  if (mirror) {
    const releases = ["26.03", "26.03.1-rc.2", "v1.10.2"].filter((release) => commitOf(mirror, release));
    const scripts = { "26.03": PROFILE_SCRIPT, "26.03.1-rc.2": PROFILE_SCRIPT };
    process.env.TEST_LOCKS = JSON.stringify(completeMirror(mirror, join(scratch, "mirror"), releases, scripts));
    process.env.KUBEFLOW_MIRROR = join(scratch, "mirror");
    // With a mirror, a test that falls through to a download has a fault, and should fail at once.
    process.env.KUBEFLOW_GITHUB_URL = "file:///no-download";
  } else if (await reachesGitHub()) {
    process.env.TEST_LOCKS = "{}";
  } else {
    console.warn(
      "\nThere is no KUBEFLOW_MIRROR and GitHub does not answer, so the tests on upstream's manifests are skipped.\n",
    );
  }
  return () => void (kept || rmSync(scratch, { recursive: true, force: true }));
}
