import type { BuildContext, EnabledComponents } from "../../blueprint/spec";
import { KubeflowError } from "../../errors";
import { isSystemNamespace, type Manifest, unique } from "../../manifest";
import { before, NODE_IMAGE, STATELESS, type MemberSpec } from "../base";
import { dexIn, staticUsersOf } from "../dex/provides";
import { refuseDeadQueues } from "../kueue/provides";
import { holderOfPodDefaults } from "../notebooks/provides";
import { oauth2ProxyIn } from "../oauth2-proxy/provides";
import { hostsPolicy } from "./access";
import { limitsOnProfiles } from "./detours";
import { FORMER_NAMES_POLICY, formerNamesPolicy, refuseFormerNames } from "./former-names";
import { JOB_LABELLER, leaveJobsOutOfExistingMesh } from "./job-sidecars";
import { METRICS } from "./metrics";
import { notebookHeadersPolicy } from "./notebook-headers";
import { declareProfile } from "./objects";
import { givesPolicies, refuseOpenJobs } from "./open-jobs";
import { checkPeople, doubtsAboutPeople, settleOwner } from "./people";
import { refuseEditedPrivileges, refusePrivileges } from "./privileges";
import { policiesOfProfile, PROFILE_LABELS, PROFILE_SETTINGS } from "./provides";
import { publishedSettings } from "./published";
import { closeKfam, NAMES_POLICY, namesPolicy } from "./registration";
import { DEFAULTER, defaulterObjects, hasRestricted } from "./restricted";
import { type ProfilesConfig, profilesSchema, type ProfilesSettings } from "./settings";
import { refuseTokensIn } from "./suspension";
import { refuseTakenNames } from "./taken-names";
import { teamObjects, withDefaults } from "./team";
import { isolation } from "./verify";
import { hosts, networkPolicy, openPaths, otherPods, viewer } from "./verify-access";
import { webhooks } from "./verify-webhooks";
import { detours } from "./verify-detours";
import { adminsBeyondWaves, liveSettingsIn, profilesInWaves } from "./waves";

/** Namespaces of components, which a later run may switch on, or which others may have installed. */
const RESERVED = [
  // The object store gives the rights of a user of this name to everybody.
  "anonymous",
  "auth",
  "cert-manager",
  "istio-system",
  "knative-eventing",
  "knative-serving",
  "kubeflow",
  // A profile becomes the object store's user of its name, and this one is the administrator there.
  "kubeflow-admin",
  "kubeflow-system",
  "kubeflow-workspaces",
  "kueue-system",
  "oauth2-proxy",
];

export const profiles: MemberSpec<"Profiles", ProfilesSettings, ProfilesConfig> = {
  id: "profiles",
  className: "Profiles",
  settings: profilesSchema,
  presets: ["all-in-one"],
  source: {
    overlays: [
      { path: /^(applications\/profiles|common\/user-namespace)\// },
      { path: /^applications\/dashboard\//, names: /^profiles/ },
    ],
    optionalObjects: [
      "LimitRange/quota-defaults",
      ...[NAMES_POLICY, FORMER_NAMES_POLICY].map((name) => `ValidatingAdmissionPolicyBinding/${name}` as const),
      `ConfigMap/${PROFILE_SETTINGS.name}`,
    ],
  },
  requires(settings, enabled) {
    const teams = (settings.profiles ?? [{}]).map((profile) => withDefaults(profile, settings.defaults));
    return unique([
      "gateway",
      ...(hasRestricted(settings) ? ["certManager"] : []),
      ...teams.flatMap(({ clusterQueue, viewQueue }) => (clusterQueue || viewQueue ? ["kueue"] : [])),
      ...teams.flatMap(({ pipelinesToken }) => (pipelinesToken ? [holderOfPodDefaults(enabled), "pipelines"] : [])),
      ...teams.flatMap(({ podDefaults }) => (podDefaults?.length ? [holderOfPodDefaults(enabled)] : [])),
    ]);
  },
  sharedNamespaces: () => ["kubeflow"],
  build(settings, context) {
    const [{ profiles: listed }, { upstream, enabled }] = [settings, context];
    refusePrivileges(settings, context.common);
    const shipped = upstream.objectsOf("profiles");
    const emails = staticUsersOf(enabled, upstream).map(({ email }) => email);
    const examples = shipped.filter(({ kind }) => kind === "Profile");
    for (const example of emails.length > 0 && !listed ? examples : []) settleOwner(example, emails, context);
    // With only outside logins, the example's owner is an address that somebody else could hold.
    const keepsExample = !listed && (emails.length > 0 || !(dexIn(enabled) || oauth2ProxyIn(enabled)));
    if (settings.defaults?.quota)
      for (const { spec } of examples) spec.resourceQuotaSpec = { hard: { ...settings.defaults.quota } };
    const own = (listed ?? []).map((each) => declareProfile(each, withDefaults(each, settings.defaults).quota));
    const objects = [...shipped.filter((object) => keepsExample || !examples.includes(object)), ...own];
    const declared = objects.filter(({ kind }) => kind === "Profile");
    const teams = declared.map((profile) => teamObjects(profile, settings, context));
    if (settings.defaults && teams.length === 0 && !settings.selfService)
      throw new KubeflowError(
        "components.profiles.defaults: has no effect, because it reaches only the profiles that are declared here or made by `selfService`.",
        "List some under `profiles`, or remove it.",
      );
    const all = (part: keyof (typeof teams)[number]): Manifest[] => teams.flatMap((team) => team[part]);
    const forJobs = leaveJobsOutOfExistingMesh(enabled);
    const policies = [
      ...forJobs.objects,
      ...hostsPolicy(enabled),
      ...notebookHeadersPolicy(),
      ...limitsOnProfiles(),
      ...refuseTokensIn((listed ?? []).flatMap(({ name, suspend }) => (suspend ? [name] : []))),
      ...formerNamesPolicy(),
      ...(hasRestricted(settings) ? defaulterObjects() : []),
      ...refuseOpenJobs(
        declared.map(({ metadata }) => metadata.name),
        context,
      ),
      ...closeKfam(shipped),
      // A later release moves KServe to a namespace of this name.
      ...(settings.selfService ? namesPolicy([...RESERVED, "kserve"]) : []),
    ];
    const forNewProfiles = context.earlier.some(givesPolicies) ? [] : policiesOfProfile(enabled, "");
    // The policies are in it from the start, so that they follow the mesh's trust domain and the gateway's account.
    const data = { policies: JSON.stringify(forNewProfiles) };
    const published: Manifest = { apiVersion: "v1", kind: "ConfigMap", metadata: { ...PROFILE_SETTINGS }, data };
    return {
      objects: [...objects, ...policies, published, ...all("objects")],
      defaults: all("defaults"),
      usersOwn: all("usersOwn"),
      // The rest is the user's text, which no common setting may rewrite.
      finish: () => void (published.data = publishedSettings(settings, JSON.parse(published.data.policies))),
      needsCluster: [...liveSettingsIn(settings), ...adminsBeyondWaves(settings, declared)],
      grants: settings.admins?.map((admin) => [admin, "admin of every profile"]),
      mayRead: [refuseTakenNames, refuseFormerNames].flatMap((refuse) =>
        refuse(declared, listed !== undefined, context),
      ),
      warnings: [...(forJobs.warnings ?? []), ...doubtsAboutPeople(settings, enabled)],
      afterEdits: (edited) => refuseEditedPrivileges(edited, context.common),
    };
  },
  inWaves: profilesInWaves,
  workloads: {
    "profiles-deployment": { replicas: { flag: "--leader-elect" }, metrics: METRICS },
    [DEFAULTER]: STATELESS,
    [JOB_LABELLER]: STATELESS,
  },
  check(settings, context) {
    const [{ profiles: listed = [], selfService }, { enabled, earlier }] = [settings, context];
    if (selfService && enabled.trainer && !enabled.pipelines)
      throw new KubeflowError(
        "components.profiles.selfService: could leave a profile's TrainJobs open to the others, because only Pipelines' hook keeps the NetworkPolicy of an undeclared profile in place.",
        "Switch `components.pipelines` on, or remove `selfService` and declare each profile.",
      );
    if (selfService && !enabled.dashboard && !context.isAlone)
      throw new KubeflowError(
        "components.profiles.selfService: has no effect, because users make their profiles in the dashboard, which is off.",
        "Set `components.dashboard` to true, or remove it.",
      );
    checkPeople(settings, context);
    refuseLoneRegistries(settings, context);
    refuseDeadQueues(earlier);
    const taken = [
      ...RESERVED,
      ...earlier.filter(({ kind }) => kind === "Namespace").map(({ metadata }) => metadata.name),
      ...namespacesNamedIn(enabled),
    ];
    const at = listed.findIndex(
      ({ name }) => isSystemNamespace(name) || name.startsWith("kube-") || taken.includes(name),
    );
    if (at < 0) return;
    throw new KubeflowError(
      `components.profiles.profiles[${at}].name: "${listed[at].name}" is a namespace of the cluster, the platform or an overlay, and a profile owns its namespace. Choose another.`,
    );
  },
  facts: {
    clusterScoped: ["kubeflow.org/Profile"],
    prunable: ["kubeflow.org/PodDefault"],
    podHints: { addedImages: [NODE_IMAGE] },
    orderings: [
      ...before([`ValidatingAdmissionPolicyBinding/${FORMER_NAMES_POLICY}`], ["Profile/*"], "checks its name"),
      ...before(
        ["LimitRange/quota-defaults"],
        ["Deployment/*"],
        "gives its containers the amounts that a quota demands",
      ),
      ...before(
        [`ValidatingAdmissionPolicyBinding/${NAMES_POLICY}`],
        [`ConfigMap/${PROFILE_SETTINGS.name}`],
        "checks the profiles that it lets users make",
      ),
    ],
    namespaceMakers: {
      "kubeflow.org/Profile": {
        "istio-injection": "enabled",
        ...PROFILE_LABELS,
        "katib.kubeflow.org/metrics-collector-injection": "enabled",
        "pod-security.kubernetes.io/enforce": "baseline",
      },
    },
  },
  verify: [isolation, networkPolicy, otherPods, openPaths, viewer, hosts, detours, webhooks],
};

/** Model Registry builds on the profiles, so it cannot be their prerequisite. As a class, it is made after them. */
function refuseLoneRegistries({ profiles: listed = [], defaults }: ProfilesConfig, context: BuildContext): void {
  const at = listed.findIndex(({ modelRegistry }) => modelRegistry);
  if (context.enabled.modelRegistry || context.isAlone || (at < 0 && !defaults?.modelRegistry)) return;
  throw new KubeflowError(
    `components.profiles.${at < 0 ? "defaults" : `profiles[${at}]`}.modelRegistry: has no effect, because Model Registry is off.`,
    "Set `components.modelRegistry` to true, or remove it.",
  );
}

type Place = { namespace?: string; existing?: Place; ingress?: Place };

/** Where the settings put components, or say that existing ones are. Model Registry belongs in a profile. */
function namespacesNamedIn(enabled: EnabledComponents): (string | undefined)[] {
  const places = Object.values<Place | undefined>({ ...enabled, modelRegistry: undefined }).flatMap((settings) => [
    settings,
    settings?.existing,
    settings?.ingress,
  ]);
  return places.map((place) => place?.namespace);
}
