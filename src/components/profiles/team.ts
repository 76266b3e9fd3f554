import { grant } from "../../edits/grants";
import type { BuildContext, BuildResult } from "../../blueprint/spec";
import type { Manifest } from "../../manifest";
import { RBAC } from "../../plan/object-index";
import { namePullSecrets, pullSecretNames, pullSecretObject } from "../../transform/pull-secrets";
import { caConfigMap, TRUSTED_CA } from "../../transform/trusted-ca";
import { contributorObjects, withAdmins } from "./contributors";
import { equip } from "./objects";
import { accountsOf, limitRangeFor } from "./pods";
import { EDITOR, policiesOfProfile } from "./provides";
import type { ProfilesConfig, TeamConfig } from "./settings";
import { closeSuspended } from "./suspension";

type Listed = Partial<NonNullable<ProfilesConfig["profiles"]>[number]>;

export function withDefaults(own: Listed, defaults: TeamConfig = {}): Listed {
  const {
    quota = defaults.quota,
    limitRange = defaults.limitRange,
    podDefaults = defaults.podDefaults,
    pullSecrets = defaults.pullSecrets,
    viewQueue = defaults.viewQueue,
    clusterQueue = defaults.clusterQueue,
    pipelinesToken = defaults.pipelinesToken,
  } = own;
  const labels = { ...defaults.labels, ...own.labels };
  return { ...own, quota, limitRange, podDefaults, pullSecrets, viewQueue, clusterQueue, pipelinesToken, labels };
}

/** What a Profile's namespace gets from the settings that teams share. Upstream's example profile has only the defaults. */
export function teamObjects(
  profile: Manifest,
  { profiles: listed = [], defaults, admins }: ProfilesConfig,
  { common, enabled, upstream }: BuildContext,
): Required<Pick<BuildResult, "objects" | "defaults" | "usersOwn">> {
  const { name: namespace } = profile.metadata;
  const at = listed.findIndex(({ name }) => name === namespace);
  const team = withDefaults(listed[at] ?? {}, defaults);
  const contributors = withAdmins(profile.spec.owner.name, team.suspend ? [] : (team.contributors ?? []), admins);
  const pathOf = (key: keyof TeamConfig): string =>
    `components.profiles.${listed[at]?.[key] ? `profiles[${at}]` : "defaults"}`;

  const limits = limitRangeFor(namespace, profile.spec.resourceQuotaSpec?.hard, team.limitRange);
  const ownNames = pullSecretNames(team);
  // Suspending a profile replaces its accounts. They are left out meanwhile, so that they are written anew afterwards.
  const accounts = team.suspend
    ? []
    : accountsOf(
        namespace,
        [...ownNames, ...pullSecretNames(common.images)].length > 0,
        at < 0 ? undefined : (team.serviceAccountAnnotations ?? {}),
      );
  for (const account of accounts) namePullSecrets(account, ownNames);
  const podDefaults = (team.podDefaults ?? []).map((each, index) =>
    upstream.adopt({
      object: podDefaultOf(each, namespace),
      where: () => `${pathOf("podDefaults")}.podDefaults[${index}]`,
    }),
  );
  return {
    objects: [
      ...equip(profile, team, pathOf("clusterQueue"), enabled),
      ...contributorObjects(namespace, contributors),
      ...policiesOfProfile(enabled, namespace),
      ...(team.suspend ? [closeSuspended(namespace, admins)] : []),
      ...limits,
      ...accounts,
      ...podDefaults,
      ...(team.pullSecrets ?? []).flatMap((secret) =>
        typeof secret === "string" ? [] : pullSecretObject(secret, namespace),
      ),
      ...(team.viewQueue ? queueRights(profile, { ...team, contributors }) : []),
      ...(common.trustedCa ? [caConfigMap(TRUSTED_CA, namespace, common.trustedCa)] : []),
    ],
    // An overlay's object takes the place of a default, but not of one that the user's settings asked for.
    defaults: [
      ...(team.limitRange ? [] : limits),
      ...(ownNames.length > 0 || team.serviceAccountAnnotations ? [] : accounts),
    ],
    usersOwn: podDefaults,
  };
}

export function podDefaultOf(
  { name, description = name, spec }: NonNullable<TeamConfig["podDefaults"]>[number],
  namespace: string,
): Manifest {
  const content = { desc: description, selector: { matchLabels: { [name]: "true" } }, ...spec };
  return { apiVersion: "kubeflow.org/v1alpha1", kind: "PodDefault", metadata: { name, namespace }, spec: content };
}

function queueRights(
  { metadata: { name: namespace }, spec }: Manifest,
  { contributors = [], clusterQueue }: Listed,
): Manifest[] {
  const people: string[] = [spec.owner.name, ...contributors.map(({ email }) => email)];
  const subjects = [
    ...people.map((name) => ({ apiGroup: RBAC, kind: "User", name })),
    { kind: "ServiceAccount", name: EDITOR, namespace },
  ];
  const [apiGroups, verbs] = [["kueue.x-k8s.io"], ["get", "list", "watch"]];
  const local = [
    { apiGroups, resources: ["localqueues", "workloads"], verbs },
    { apiGroups: ["visibility.kueue.x-k8s.io"], resources: ["localqueues/pendingworkloads"], verbs },
  ];
  // What waits in a cluster queue is left out, because it names other teams' jobs.
  const shared = clusterQueue && [{ apiGroups, resources: ["clusterqueues"], resourceNames: [clusterQueue], verbs }];
  return [
    ...grant({ name: "view-queue", namespace }, local, subjects),
    ...(shared ? grant({ name: `kubeflow-view-queue-${namespace}` }, shared, subjects) : []),
  ];
}
