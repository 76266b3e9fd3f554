import { openAdvisories } from "../blueprint/advisories";
import { describeFinding, preflight } from "../cluster/preflight";
import { type Finding, warning } from "../cluster/preflight/check";
import { placeholdersIn } from "../manifest";
import { CLUSTER_FLAGS, type Command, CONFIG, JSON_FLAG, load, print, printJson, warn, withCluster } from "./command";

export const doctor: Command = {
  usage: "[--config FILE] [--kubeconfig FILE] [--context NAME] [--json]",
  summary: "Check a cluster as `pulumi up` does before its first write. Exits 1 on a problem.",
  options: { ...CONFIG, ...JSON_FLAG, ...CLUSTER_FLAGS },
  async run(flags) {
    const loaded = load(flags.config);
    const { blueprint } = loaded;
    const resolve = (text: string): Promise<string | undefined> =>
      Promise.resolve(placeholdersIn(text).length > 0 ? undefined : text);
    const findings: Finding[] = [
      ...(await withCluster(loaded, flags, (cluster) => preflight({ cluster, blueprint, resolve }))),
      ...openAdvisories(blueprint).map(({ problem, fix }) => ({ ...warning(problem, fix), check: "advisories" })),
    ];
    const [errors, warnings] = (["error", "warning"] as const).map((wanted) =>
      findings.filter(({ severity }) => severity === wanted),
    );
    const section = (title: string, list: typeof findings): string[] =>
      list.length > 0 ? [title, ...list.map(describeFinding)] : [];
    warn(...blueprint.warnings);
    const listed = findings.map(({ severity, check, problem, fix }) => ({ severity, check, problem, fix }));
    const verdict = errors.length > 0 ? [] : ["The cluster is ready for this configuration."];
    if (flags.json) printJson({ ok: errors.length === 0, findings: listed });
    else print([...section("Problems:", errors), ...section("Warnings:", warnings), ...verdict].join("\n"));
    return errors.length > 0 ? 1 : 0;
  },
};
