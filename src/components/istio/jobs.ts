import { type Manifest, readEmbeddedYaml, toYaml } from "../../manifest";
import { selectorsOfJobPods } from "./provides";

const NEVER_INJECT = /^neverInjectSelector:.*\n(?:[ -].*\n)*/m;

/**
 * A pod that asks for a sidecar with `sidecar.istio.io/inject` still gets one. The rest of the file keeps its text, in
 * which the images of its templates are looked for.
 */
export function leaveJobsOut({ data }: Manifest): void {
  const others = readEmbeddedYaml(data, "config").neverInjectSelector ?? [];
  data.config =
    toYaml({ neverInjectSelector: [...others, ...selectorsOfJobPods()] }) + data.config.replace(NEVER_INJECT, "");
}
