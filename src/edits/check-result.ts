import type { Common } from "../config/common";
import { KubeflowError } from "../errors";
import { formatPath, idOf, Kinds, type Manifest, shownPath, unique } from "../manifest";
import type { Owned } from "../plan/model";
import { autoscaledAmong } from "../transform/normalise";
import { type Flaw, typeFlaws } from "../validate/field-types";
import { valueFlaws } from "../validate/field-values";
import type { UserEdits } from "./user-edits";

/** Finding the patch behind a flaw runs kustomize, and one mistake can be repeated in every object. */
const MOST_REPORTED = 5;

/** The entry of `scheduling.resources` that wrote a field, if one did. */
function resourcesSetting({ scheduling }: Common, { metadata }: Manifest, field: string): string | undefined {
  const name = Object.keys(scheduling?.resources ?? {}).find((each) => each.split("/")[0] === metadata.name);
  return name && /ontainers\[\d+\]\.resources\./.test(field)
    ? formatPath(["scheduling", "resources", name])
    : undefined;
}

/**
 * Refuses an object that the API server would refuse, or an edit that cannot take effect, under the name of the setting
 * that caused it. Returns warnings for what only the API server can judge.
 */
export function checkResult(
  entries: readonly Owned[],
  settled: readonly Owned[],
  common: Common,
  edits: UserEdits,
  originOf: (entry: Owned) => string,
): string[] {
  const own = entries.filter(({ external }) => !external);
  // What describes an existing install may be of another version than the one that is really there.
  const kinds = new Kinds([...settled, ...own].filter(({ external }) => !external).map(({ object }) => object));
  const flawsOf = (object: Manifest, checksTypes: boolean): Flaw[] => {
    const types = checksTypes ? typeFlaws(object, kinds.crdOf(object)) : [];
    // The rules for values rely on the types.
    return types.some(({ isDoubtful }) => !isDoubtful) ? types : [...types, ...valueFlaws(object)];
  };
  const found = own.flatMap((entry) =>
    flawsOf(entry.object, entry.isUsers || edits.settingsOf(entry.object).length > 0).map((flaw) => ({ entry, flaw })),
  );
  const describe = ({ entry, flaw }: (typeof found)[number]): string => {
    const { object } = entry;
    const field = shownPath(flaw.path);
    // A merge may reorder a list, so positions are not compared.
    const isSame = (other: Flaw): boolean =>
      shownPath(other.path).replace(/\[\d+\]/g, "") === field.replace(/\[\d+\]/g, "");
    const setting =
      edits.blame(object, (version) => flawsOf(version, true).some(isSame)) ??
      resourcesSetting(common, object, field) ??
      originOf(entry);
    return `${setting}: in ${idOf(object)}, ${field} ${flaw.cause}`;
  };
  const summarise = (these: typeof found): string[] => [
    ...these.slice(0, MOST_REPORTED).map(describe),
    ...(these.length > MOST_REPORTED ? [`There are ${these.length - MOST_REPORTED} more.`] : []),
  ];
  const problems = [...summarise(found.filter(({ flaw }) => !flaw.isDoubtful)), ...overruledReplicas(own, edits)];
  if (problems.length > 0)
    throw new KubeflowError("These settings give objects that cannot be installed as they are:", ...problems);
  return summarise(found).map((line) => `${line} The API server may refuse it.`);
}

function overruledReplicas(entries: readonly Owned[], edits: UserEdits): string[] {
  const scaled = autoscaledAmong(entries.map(({ object }) => object)).filter(
    ([{ spec }]) => spec?.replicas !== undefined,
  );
  return unique(
    scaled.flatMap(([workload, autoscaler]) => {
      const setting = edits.setterOfReplicas(workload);
      const advice = `Patch spec.minReplicas of ${idOf(autoscaler)} instead.`;
      return setting
        ? [`${setting}: in ${idOf(workload)}, spec.replicas has no effect, because an autoscaler owns it. ${advice}`]
        : [];
    }),
  );
}
