import type { Blueprint } from "../blueprint/blueprint";
import { conditionOf, core, named } from "../cluster/cluster";
import { never, notYet, OK, type Verdict } from "../cluster/poll";
import { idOf, type Manifest, type PodTemplate } from "../manifest";
import { lacksDigest, LOCK_AGAIN, pinned } from "../transform/digests";
import { applyImages, type ImageMove } from "../transform/images";
import { Skipped, type VerifyContext, type VerifyStep } from "./step";

/** Small, and already among the platform's own images. */
const JOB_IMAGE = "docker.io/library/busybox:1.28";

/** The image that jobs run, and where the `images` settings say to pull it from. */
export function jobImageOf({ common }: Blueprint, image = JOB_IMAGE): ImageMove {
  const pod = { ...named(core("Pod"), "job"), spec: { containers: [{ image }] } };
  return applyImages([pod], common.images).moves[0];
}

/** The images of those steps that a platform can run. */
export function imagesOfSteps(blueprint: Blueprint, steps: readonly VerifyStep[]): ImageMove[] {
  const own = steps.flatMap(({ needs, images = [] }) => (needs.every((id) => blueprint.enabled[id]) ? images : []));
  return [JOB_IMAGE, ...own].map((image) => jobImageOf(blueprint, image));
}

/** An image as a job must name it: moved by the `images` settings, and with its digest if the lock has one. */
export function imageToRun(blueprint: Blueprint, image: string): string {
  const [{ target }, digests] = [jobImageOf(blueprint, image), blueprint.upstream.release.lock.images];
  if (lacksDigest(target, digests)) throw new Skipped(`The lock has no digest for ${target}. ${LOCK_AGAIN}`);
  return pinned(target, digests);
}

/** A pod that runs one shell command and ends. It satisfies Pod Security `restricted`. */
export function shellPod(blueprint: Blueprint, name: string, script: string): PodTemplate {
  const amounts = { cpu: "100m", memory: "64Mi" };
  const container = {
    name,
    image: imageToRun(blueprint, JOB_IMAGE),
    command: ["sh", "-c", script],
    resources: { requests: amounts, limits: amounts },
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
  };
  const securityContext = { runAsNonRoot: true, runAsUser: 65534, seccompProfile: { type: "RuntimeDefault" } };
  return { spec: { restartPolicy: "Never", securityContext, containers: [container] } };
}

/** Waits until an object has a condition, and returns it as it then is. The condition `Failed` ends the wait. */
export async function untilCondition(
  { cluster, until }: VerifyContext,
  object: Manifest,
  type: string,
): Promise<Manifest> {
  let found = object;
  const look = async (): Promise<Verdict> => {
    const live = await cluster.get(object);
    if (!live) return never("it has been deleted");
    found = live;
    const failure = conditionOf(live, "Failed");
    if (failure?.status === "True") return never(`it failed: ${failure.message}`);
    const condition = conditionOf(live, type) ?? live.status?.conditions?.at(-1);
    if (condition?.type === type && condition.status === "True") return OK;
    if (!condition) return notYet("no controller has given it a condition");
    return notYet(`${condition.type} is ${condition.status}: ${condition.message ?? condition.reason}`);
  };
  await until({ what: `${idOf(object)} to be ${type}`, pods: object.metadata.name }, look);
  return found;
}
