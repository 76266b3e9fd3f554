// What `render --out` has in the place of the work in live.ts.
import type { Blueprint } from "../../blueprint/blueprint";
import type { Exported } from "../../blueprint/spec";
import { groupOf, type Manifest, PARTIAL, unique } from "../../manifest";
import { RBAC } from "../../plan/object-index";
import { OWNERS_BINDING, ROLE_BINDING } from "./contributors";
import { profilesIn } from "./provides";
import type { ProfilesConfig } from "./settings";

const isProfile = (object: Manifest): boolean => object.kind === "Profile" && groupOf(object) === "kubeflow.org";

/** The two objects of the controller's that it does not carry a change of owner to. */
function ownersFields({ metadata: { name }, spec: { owner } }: Manifest): Manifest[] {
  return [
    {
      ...ROLE_BINDING,
      metadata: {
        name: OWNERS_BINDING,
        namespace: name,
        annotations: { [PARTIAL]: "true", role: "admin", user: owner.name },
      },
      roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: "kubeflow-admin" },
      subjects: [{ ...owner }],
    },
    { apiVersion: "v1", kind: "Namespace", metadata: { name, annotations: { [PARTIAL]: "true", owner: owner.name } } },
  ];
}

/** Each as `<person> in <profile>`. */
function membersIn(objects: readonly Manifest[]): string[] {
  return objects.flatMap((object) => {
    const { kind, metadata, spec } = object;
    if (isProfile(object)) return `${spec.owner.name} in ${metadata.name}`;
    const user = kind === ROLE_BINDING.kind ? metadata.annotations?.user : undefined;
    return user ? `${user} in ${metadata.namespace}` : [];
  });
}

/** Only an update finds the profiles that users make for themselves, and gives the administrators their role there. */
export function adminsBeyondWaves(
  { admins = [], selfService }: ProfilesConfig,
  declared: readonly Manifest[],
): string[] {
  if (admins.length === 0 || (!selfService && declared.length > 0)) return [];
  return [`components.profiles.admins, with ${selfService ? "`selfService`" : "no declared profile"}`];
}

export function profilesInWaves(
  own: readonly Manifest[],
  former: readonly Manifest[],
  { enabled }: Blueprint,
): Exported {
  const admins = profilesIn(enabled)?.admins ?? [];
  const staying = new Set(membersIn(own));
  const leavers = unique(
    membersIn(former.filter((each) => isProfile(each) || each.roleRef?.name.startsWith("kubeflow-"))),
  );
  const gone = leavers.filter((each) => !staying.has(each));
  return {
    last: own.filter(isProfile).flatMap(ownersFields),
    warnings: [
      ...(admins.length > 0
        ? [
            "components.profiles.admins: in the waves they reach only the profiles that are declared, not one that kubectl makes.",
          ]
        : []),
      ...(gone.length > 0
        ? [
            `The waves end the declared access of ${gone.join(", ")}. A role that was also given in the dashboard must be removed there.`,
          ]
        : []),
    ],
  };
}

/** The settings that only a run carries out, each by the first profile that has it. */
export function liveSettingsIn({ profiles = [], defaults }: ProfilesConfig): string[] {
  const isSet = (value: object | boolean = false): boolean => value === true || Object.keys(value).length > 0;
  const paths = (["labels", "suspend"] as const).flatMap((key) => {
    const [first, ...others] = profiles.flatMap((each, at) => (isSet(each[key]) ? at : []));
    const more = others.length > 0 ? `, and that of ${others.length} more` : "";
    return first === undefined ? [] : `profiles[${first}].${key}${more}`;
  });
  return [...(isSet(defaults?.labels) ? ["defaults.labels"] : []), ...paths].map(
    (path) => `components.profiles.${path}`,
  );
}
