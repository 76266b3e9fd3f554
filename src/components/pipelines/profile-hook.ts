import type { BuildContext } from "../../blueprint/spec";
import { findObject, type Manifest, podSpecOf, setEnv } from "../../manifest";
import { CA_FILE } from "../../transform/trusted-ca";
import { firstContainer, mustFind } from "../base";
import { NOBODY, withoutSidecarPolicy } from "../profiles/provides";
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

/** What the wrapper below calls in upstream's script, and the sign that the script makes keys in the bundled store. */
const LANDMARKS = ["def get_settings_from_env(", "def server_factory(", "def sync(self,", "iam.create_access_key("];

const WRAPPER = String.raw`"""Serves upstream's sync.py, and makes what it gives each profile follow the platform's settings."""
import base64, copy, hashlib, json, os, re

import sync

SETTINGS = json.loads(os.environ["PROFILE_SETTINGS"])
STORE = SETTINGS.get("store", {})
KEY = "${PROFILE_KEY}"
WRITTEN, OUTSIDE = "pulumi-kubeflow/written", "pulumi-kubeflow/outside-store"


def notes_of(each):
    return each.get("metadata", {}).get("annotations", {})


def digests_of(data):
    return {key: hashlib.sha256(value.encode()).hexdigest()[:16] for key, value in data.items()}


def core(kind, name, data, notes):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "annotations": notes}, "data": data}


def outside_key():
    variables = {"accesskey": "AWS_ACCESS_KEY_ID", "secretkey": "AWS_SECRET_ACCESS_KEY"}
    data = {key: base64.b64encode(os.environ[name].encode()).decode() for key, name in variables.items()}
    return core("Secret", KEY, data, {OUTSIDE: "true"})


def use_store(name, data):
    if name == "kfp-launcher" and STORE:
        data["defaultPipelineRoot"] = re.sub(r"^\w+://[^/]+", STORE["root"], data["defaultPipelineRoot"])
    if name == "kfp-launcher" and "s3" in STORE:
        data["providers"] = STORE["s3"]["providers"]
    if name == "artifact-repositories" and "s3" in STORE:
        for key, repository in [(key, json.loads(text)) for key, text in data.items()]:
            fields = {**repository["s3"], **STORE["s3"]["repository"]}
            data[key] = json.dumps({**repository, "s3": {k: v for k, v in fields.items() if v is not None}})


def keep_edits(wanted, live):
    """A team may edit its own copy. Its value stays until the platform's value for that key changes."""
    notes, written = notes_of(live), digests_of(wanted["data"])
    applied = json.loads(notes.get("metacontroller.k8s.io/last-applied-configuration", "{}"))
    before = json.loads(notes[WRITTEN]) if WRITTEN in notes else digests_of(applied.get("data", {}))
    for key, value in live.get("data", {}).items():
        if key in written and written[key] == before.get(key):
            wanted["data"][key] = value
    wanted["metadata"]["annotations"] = {**notes_of(wanted), WRITTEN: json.dumps(written, sort_keys=True)}


def revoke_keys(namespace):
    """A namespace asks several times, and only the first finds its user. Any other failure is tried again."""
    try:
        sync.iam.delete_user(UserName=namespace)
    except Exception as error:
        if getattr(error, "response", {}).get("Error", {}).get("Code") != "NoSuchEntity":
            raise


def follow_settings(handler, parent, observed):
    namespace = parent["metadata"]["name"]
    is_going = parent["metadata"].get("deletionTimestamp")
    is_suspended = notes_of(parent).get("owner") == SETTINGS["nobody"]
    if (is_going or is_suspended) and "s3" not in STORE:
        revoke_keys(namespace)
    if is_going:
        return {"attachments": []}
    # Upstream's script makes a key in the bundled store unless it is shown one.
    held = observed["Secret.v1"].get(f"{namespace}/{KEY}")
    secrets = {}
    if is_suspended:
        secrets[f"{namespace}/{KEY}"] = core("Secret", KEY, {}, {})
    elif "s3" in STORE:
        secrets[f"{namespace}/{KEY}"] = outside_key()
    elif held and OUTSIDE not in notes_of(held):
        secrets[f"{namespace}/{KEY}"] = core("Secret", KEY, held.get("data", {}), {})
    maps = {path: each for path, each in observed["ConfigMap.v1"].items() if path != f"{namespace}/${RUNS_CA}"}
    result = upstream(handler, parent, {**observed, "Secret.v1": secrets, "ConfigMap.v1": maps})
    attachments = result["attachments"]
    if not attachments:
        return result
    if is_suspended:
        attachments[:] = [each for each in attachments if each["kind"] != "Secret"]
    attachments += copy.deepcopy(SETTINGS["objects"])
    if "ca" in SETTINGS:
        with open(SETTINGS["ca"]) as file:
            attachments.append(core("ConfigMap", "${RUNS_CA}", {"ca.crt": file.read()}, {}))
    for each in attachments:
        kind, name = each["kind"], each["metadata"]["name"]
        each["metadata"]["namespace"] = namespace
        if kind == "ConfigMap":
            use_store(name, each["data"])
        if kind == "ConfigMap" or OUTSIDE in notes_of(each):
            keep_edits(each, observed[f"{kind}.v1"].get(f"{namespace}/{name}", {}))
    return result


server = sync.server_factory(**sync.get_settings_from_env())
upstream, server.RequestHandlerClass.sync = server.RequestHandlerClass.sync, follow_settings
server.serve_forever()
`;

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
 * profile follows the settings, whether it is declared here or was made later.
 */
export function wrapHook(
  objects: readonly Manifest[],
  store: ProfileStore | undefined,
  { common, enabled }: BuildContext,
): void {
  mustFind(objects, "ConfigMap", `${PROFILE_CONTROLLER}-code`).data["wrapper.py"] = WRAPPER;
  const hook = firstContainer(objects, PROFILE_CONTROLLER);
  hook.command = hook.command?.map((word) => word.replace(/sync\.py$/, "wrapper.py"));
  const policy = withoutSidecarPolicy(enabled, "pipelines-without-sidecar");
  const settings = JSON.stringify({
    store,
    ca: common.trustedCa ? CA_FILE : undefined,
    objects: [policy],
    nobody: NOBODY,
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
}
