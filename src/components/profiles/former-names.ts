// Pipelines keeps runs, files and run metadata by a profile's name, and keeps them when the profile is removed.
import type { BuildContext } from "../../blueprint/spec";
import { core, named } from "../../cluster/cluster";
import { KubeflowError } from "../../errors";
import { isPlaceholder, type Manifest } from "../../manifest";
import { admissionPolicy, onWrite } from "../base";
import { FORMER_NAMES, INHERIT_DATA, profileOf } from "./provides";
import { IS_SELF_SERVICE } from "./registration";

export const FORMER_NAMES_POLICY = "kubeflow-profile-former-names";
const { namespace: HOME, prefix: PREFIX } = FORMER_NAMES;

/**
 * A name on record goes to a new profile only if an administrator makes that profile, and either gives it the same owner,
 * as a restore does, or hands the data over.
 */
export function formerNamesPolicy(): Manifest[] {
  const variables = {
    former: `params.metadata.?annotations[?('${PREFIX}' + object.metadata.name)]`,
    isSameOwner: "variables.former.orValue('') != '' && variables.former == object.?spec.?owner.?name",
    isHandedOver: `object.metadata.?annotations[?'${INHERIT_DATA}'].orValue('') == 'true'`,
  };
  const spec = {
    paramKind: core("Namespace"),
    matchConstraints: {
      resourceRules: [onWrite("kubeflow.org", ["profiles"], ["CREATE"])],
    },
    variables: Object.entries(variables).map(([name, expression]) => ({ name, expression })),
    validations: [
      {
        expression: `!variables.former.hasValue() || !(${IS_SELF_SERVICE})`,
        message: "A profile has had this name before. Ask an administrator to make yours.",
      },
      {
        expression: "!variables.former.hasValue() || variables.isSameOwner || variables.isHandedOver",
        message: `A profile with another owner has had this name, and this one would get its runs and files. Choose another name, or hand them over with the setting inheritData or the annotation ${INHERIT_DATA}: "true".`,
      },
    ],
  };
  const paramRef = { name: HOME, parameterNotFoundAction: "Deny" };
  return admissionPolicy(FORMER_NAMES_POLICY, spec, paramRef);
}

/** Refuses before the first write what the policy would refuse during the run. Returns what it must read for that. */
export function refuseFormerNames(declared: readonly Manifest[], isListed: boolean, context: BuildContext): Manifest[] {
  const live = (kind: string, name: string): Manifest | undefined =>
    context.live?.find((each) => each.kind === kind && each.metadata.name === name);
  const record = live("Namespace", HOME)?.metadata.annotations ?? {};
  for (const [at, { metadata, spec }] of declared.entries()) {
    const former = record[PREFIX + metadata.name];
    if (former === undefined || metadata.annotations?.[INHERIT_DATA] || live("Profile", metadata.name)) continue;
    // An owner that is an Output is known only to the policy.
    if (former === spec.owner.name || (former && isPlaceholder(spec.owner.name))) continue;
    throw new KubeflowError(
      `components.profiles.profiles${isListed ? `[${at}].name` : ""}: a profile "${metadata.name}" of ${former || "an unknown owner"} was removed, and this one would get its runs and files.`,
      `${isListed ? "Choose another name, or give it" : "List your profiles, and give that one"} \`inheritData: true\` to hand them over.`,
    );
  }
  if (declared.length === 0) return [];
  return [named(core("Namespace"), HOME), ...declared.map(({ metadata }) => profileOf(metadata.name, ""))];
}
