import { needingCluster } from "../../blueprint/blueprint";
import { describeFinding, judge, scopeOf } from "../../cluster/preflight";
import { listIds } from "../../cluster/preflight/check";
import { KubeflowError } from "../../errors";
import type { Mode } from "../mode";
import type { Snapshot } from "../snapshot";

export interface Judgement {
  readonly warnings: readonly string[];
  /** Present if the run must write nothing. */
  readonly refusal?: KubeflowError;
}

/** Whether the run may go on, and what the user is told if it does. */
export function judgeRun(snapshot: Snapshot, mode: Mode): Judgement {
  const { inventory, awaitsOthers, unreachable } = snapshot;
  const all = inventory ? judge(snapshot, scopeOf(mode.gates)) : snapshot.findings;
  const unchecked = mode.gates ? [] : all.filter(({ couldNotLook }) => couldNotLook);
  const checked = all.filter((finding) => !unchecked.includes(finding));
  // In a preview, the resources that the root depends on have not yet made what they will.
  const errors = checked.filter(
    ({ severity, mayArrive }) => severity === "error" && !(mayArrive && mode.isPreview && awaitsOthers),
  );
  const warnings = checked.filter((each) => !errors.includes(each)).map(({ problem, fix }) => `${problem} ${fix}`);
  const headline = "The preflight found problems, and nothing was written:";
  if (errors.length > 0) return { warnings, refusal: new KubeflowError(headline, ...errors.map(describeFinding)) };
  const isBlind =
    mode.target === "folder" || (!inventory && mode.target === "cluster" && !mode.isPreview && !mode.gates);
  const lost = isBlind ? needingCluster(snapshot.blueprint) : [];
  if (lost.length > 0)
    return {
      warnings,
      refusal: new KubeflowError("Nothing was written:", ...lost, "Remove them, or give it a cluster."),
    };
  const cause = unreachable ?? unchecked.at(0)?.problem;
  const outcome = cause === undefined ? [] : judgeUnchecked(cause, snapshot, mode);
  return outcome instanceof KubeflowError ? { warnings, refusal: outcome } : { warnings: warnings.concat(outcome) };
}

/** Without its checks, only a preview may go on, or a run with `gates: false` that neither adopts nor deletes anything. */
function judgeUnchecked(cause: string, { blueprint, state }: Snapshot, mode: Mode): string | KubeflowError {
  const { adopt, protectData } = blueprint.common;
  const [headline] = cause.split("\n");
  if (mode.isPreview) return `This preview has no preflight. ${headline}`;
  if (mode.gates) return new KubeflowError(cause, "Nothing was written.");
  const refuse = (action: string, alternative: string): KubeflowError =>
    new KubeflowError(
      `This run would ${action}, and the checks that guard against a loss could not look. Nothing was written.`,
      headline,
      `Give the library a \`kubeconfig\` that can read the cluster, or ${alternative}.`,
    );
  if (adopt) return refuse("adopt objects", "remove `adopt`");
  if (protectData && state?.departing.length !== 0)
    return refuse(
      `delete ${listIds(state?.departing ?? [])}`,
      "set `protectData: false` once you have saved what matters",
    );
  return `Who owns the cluster's objects was not checked. ${headline}`;
}
