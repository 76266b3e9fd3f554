import type { BuildContext } from "../../blueprint/spec";
import { findObject, type Manifest, podSpecOf, setEnv } from "../../manifest";
import { RBAC } from "../../plan/object-index";
import { CA_FILE } from "../../transform/trusted-ca";
import { firstContainer, mustFind, programsOf } from "../base";
import { FORMER_NAMES, NOBODY, withoutSidecarPolicy, withSidecarPolicies } from "../profiles/provides";
import { PROFILE_KEY } from "./provides";

export const PROFILE_CONTROLLER = "kubeflow-pipelines-profile-controller";
/** The ConfigMap from which the runs of each profile get `trustedCa`. */
export const RUNS_CA = "pipelines-trusted-ca";

/** Where profiles keep their runs, if that is not in the bundled store. */
export interface ProfileStore {
  /** The scheme and bucket that take the place of `minio://mlpipeline` in the pipeline root. */
  readonly root: string;
  /** For an S3 store: the launcher's `providers`, and the fields of Argo's repository. `null` removes a field. */
  readonly s3?: { providers: string; repository: object };
}

/** What runtime/wrapper.py uses of upstream's script, and the sign that the script makes keys in the bundled store. */
const LANDMARKS = [
  ...["def get_settings_from_env(", "def server_factory(", "def sync(self,"],
  ...["S3_BUCKET_NAME = ", "\ns3 = ", "iam.create_access_key("],
];
const ACCOUNT_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount";

function scriptIn(objects: readonly Manifest[]): string {
  return findObject(objects, "ConfigMap", `${PROFILE_CONTROLLER}-code`)?.data?.["sync.py"] ?? "";
}

/** Whether the hook makes keys with no wrapper to revoke them. */
export function leavesKeys(objects: readonly Manifest[]): boolean {
  const isWrapped = findObject(objects, "ConfigMap", `${PROFILE_CONTROLLER}-code`)?.data?.["wrapper.py"] !== undefined;
  return scriptIn(objects).includes("create_access_key") && !isWrapped;
}

/** Whether the release sets profiles up with a script that the library can put its own in front of. */
export function hasKnownHook(objects: readonly Manifest[]): boolean {
  const script = scriptIn(objects);
  const runsScript = firstContainer(objects, PROFILE_CONTROLLER).command?.at(-1)?.endsWith("/sync.py") === true;
  const hasMetacontroller = findObject(objects, "StatefulSet", "metacontroller") !== undefined;
  return runsScript && hasMetacontroller && LANDMARKS.every((text) => script.includes(text));
}

/**
 * Upstream's script has the bundled store built in, and what it gives a profile is never updated. With the wrapper, each
 * profile follows the settings, whether it is declared here or was made later. Returns the objects to add.
 */
export function wrapHook(
  objects: readonly Manifest[],
  store: ProfileStore | undefined,
  { common, enabled }: BuildContext,
): Manifest[] {
  const programs = programsOf("pipelines", "wrapper.py", "profile_keys.py", "profile_names.py");
  Object.assign(mustFind(objects, "ConfigMap", `${PROFILE_CONTROLLER}-code`).data, programs);
  const hook = firstContainer(objects, PROFILE_CONTROLLER);
  hook.command = hook.command?.map((word) => word.replace(/sync\.py$/, "wrapper.py"));
  const policy = withoutSidecarPolicy(enabled, "pipelines-without-sidecar");
  const settings = JSON.stringify({
    store,
    ca: common.trustedCa ? CA_FILE : undefined,
    objects: [policy, ...withSidecarPolicies("pipelines-with-sidecar")],
    nobody: NOBODY,
    key: PROFILE_KEY,
    runsCa: RUNS_CA,
    names: { ...FORMER_NAMES, account: ACCOUNT_FOLDER },
  });
  setEnv(hook, "PROFILE_SETTINGS", settings);

  const { attachments } = mustFind(objects, "DecoratorController", PROFILE_CONTROLLER).spec;
  attachments.push({ apiVersion: policy.apiVersion, resource: "networkpolicies" });
  for (const each of attachments) each.updateStrategy = { method: "InPlace" };
  findObject(objects, "ClusterRole", "kubeflow-metacontroller")?.rules.push({
    apiGroups: ["networking.k8s.io"],
    resources: ["networkpolicies"],
    verbs: ["get", "list", "watch", "create", "update", "patch", "delete"],
  });

  // Metacontroller calls the hook for each profile once an hour and as it starts, so a new setting or key restarts it.
  const [metacontroller] = podSpecOf(mustFind(objects, "StatefulSet", "metacontroller")).containers;
  const inputs = store?.s3 ? /^(PROFILE_SETTINGS|AWS_\w*ACCESS_KEY\w*)$/ : /^PROFILE_SETTINGS$/;
  for (const { name, ...value } of structuredClone(hook.env ?? []))
    if (inputs.test(name)) setEnv(metacontroller, name, value);
  return rightToRecordNames(mustFind(objects, "Deployment", PROFILE_CONTROLLER));
}

/** A Role in a namespace also covers the Namespace object itself. */
function rightToRecordNames(hook: Manifest): Manifest[] {
  const { namespace } = FORMER_NAMES;
  const name = `${PROFILE_CONTROLLER}-names`;
  const account = podSpecOf(hook).serviceAccountName ?? PROFILE_CONTROLLER;
  const rules = [{ apiGroups: [""], resources: ["namespaces"], resourceNames: [namespace], verbs: ["get", "patch"] }];
  return [
    { apiVersion: `${RBAC}/v1`, kind: "Role", metadata: { name, namespace }, rules },
    {
      apiVersion: `${RBAC}/v1`,
      kind: "RoleBinding",
      metadata: { name, namespace },
      roleRef: { apiGroup: RBAC, kind: "Role", name },
      subjects: [{ kind: "ServiceAccount", name: account, namespace }],
    },
  ];
}
