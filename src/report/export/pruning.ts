// Which objects of an export may be deleted once they have left it, and the script that deletes them.
import { type Blueprint, ownSteps } from "../../blueprint/blueprint";
import type { Catalog } from "../../blueprint/catalog";
import { OWNER } from "../../cluster/inventory";
import { groupOf, isPartial, type Manifest, PREFIX } from "../../manifest";
import type { Owned } from "../../plan/model";
import { FLUX_KEEP, FLUX_OWNER, FLUX_WAVE } from "./flux";
import { MANAGER, SCRIPT_HEAD } from "./shell";

export const PRUNE_SCRIPT = "prune.sh";
export const INVENTORY = "inventory.txt";
/** Names the export that an object belongs to, so that two exports on one cluster do not prune each other. */
export const EXPORT = `${PREFIX}/export`;
export const SYNC_WAVE = "argocd.argoproj.io/sync-wave";

const inGroup = (group: string, kinds: string): string[] => kinds.split(" ").map((kind) => `${group}/${kind}`);

/**
 * The kinds that hold no data, as `<group>/<Kind>`. Any other may, as a database's custom resource does. They are deleted in this
 * order: what lets a caller in, then what serves, and last what guards it.
 */
function prunableKinds({ specs }: Catalog): string[] {
  return [
    ...inGroup("rbac.authorization.k8s.io", "RoleBinding ClusterRoleBinding Role ClusterRole"),
    ...specs.flatMap(({ facts }) => facts?.prunable ?? []),
    ...inGroup("networking.k8s.io", "Ingress"),
    ...inGroup("gateway.networking.k8s.io", "HTTPRoute ReferenceGrant Gateway"),
    ...inGroup("networking.istio.io", "VirtualService Gateway"),
    ...inGroup("admissionregistration.k8s.io", "MutatingWebhookConfiguration ValidatingWebhookConfiguration"),
    ...inGroup("apiregistration.k8s.io", "APIService"),
    ...inGroup("autoscaling", "HorizontalPodAutoscaler"),
    ...inGroup("policy", "PodDisruptionBudget"),
    ...inGroup("batch", "CronJob Job"),
    ...inGroup("apps", "Deployment StatefulSet DaemonSet"),
    ...inGroup("", "Service ServiceAccount ConfigMap LimitRange ResourceQuota"),
    ...inGroup("networking.istio.io", "DestinationRule ServiceEntry Sidecar EnvoyFilter"),
    ...inGroup("security.istio.io", "RequestAuthentication AuthorizationPolicy PeerAuthentication"),
    ...inGroup("networking.k8s.io", "NetworkPolicy"),
    ...inGroup("admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding ValidatingAdmissionPolicy"),
  ];
}

const kindOf = (object: Manifest): string => `${groupOf(object)}/${object.kind}`;

/** A kind as kubectl takes it. The core group needs its version, since Knative has a Service too. */
function resourceOf(kind: string): string {
  const [group, name] = kind.split("/");
  return `${name.toLowerCase()}.${group || "v1."}`;
}

function isWall({ kind, spec }: Manifest): boolean {
  return kind === "NetworkPolicy" || (kind === "AuthorizationPolicy" && spec?.action === "DENY");
}

/** Makes the function that says whether an object must stay in the cluster when it leaves the export. */
export function keeper(blueprint: Blueprint): (entry: Owned) => boolean {
  const { catalog } = blueprint;
  const prunable = new Set(prunableKinds(catalog));
  const makers = ownSteps(blueprint).filter(({ object }) => catalog.makesNamespace(object));
  const homes = new Set(makers.map(({ component, object }) => `${component} ${object.metadata.name}`));
  return ({ object, component }) =>
    !prunable.has(kindOf(object)) ||
    isPartial(object) ||
    object.spec?.persistentVolumeClaimRetentionPolicy?.whenDeleted === "Delete" ||
    // A Profile that has left stays with its pods, and so must what keeps other teams from them.
    (isWall(object) && homes.has(`${component} ${object.metadata.namespace}`));
}

/**
 * Prints `<Kind> <apiVersion> <export> <namespace>/<name>` for each object that a wave has applied and that may go, with `?` for one from before
 * exports had names. Controllers copy annotations, and so do people, so the object's field manager must be a wave's too.
 */
const TEMPLATE = `{{range .items}}{{$m := .metadata}}{{$a := $m.annotations}}{{$applied := false}}{{$flux := ""}}
{{- with $m.labels}}{{$flux = print (index . "kustomize.toolkit.fluxcd.io/name")}}{{end}}
{{- range $m.managedFields}}{{if eq .manager "${MANAGER}"}}{{$applied = true}}{{end}}
{{- if and (eq .manager "kustomize-controller") (eq (printf "%.${FLUX_WAVE.length}s" $flux) "${FLUX_WAVE}" "${FLUX_OWNER}")}}{{$applied = true}}{{end}}{{end}}
{{- if and $applied $a (not $m.ownerReferences) (not $m.deletionTimestamp)}}
{{- if and (index $a "${SYNC_WAVE}") (not (index $a "${OWNER}")) (ne (print (index $a "${FLUX_KEEP}")) "disabled")}}
{{- if ne (print .spec.persistentVolumeClaimRetentionPolicy.whenDeleted) "Delete"}}
{{- .kind}} {{.apiVersion}} {{with index $a "${EXPORT}"}}{{urlquery .}}{{else}}?{{end}} {{or $m.namespace ""}}/{{$m.name}}{{"\\n"}}
{{- end}}{{end}}{{end}}{{end}}`;

function script(kinds: readonly string[], makers: readonly string[], name: string): string {
  return `${SCRIPT_HEAD} It deletes what an earlier export applied and this one no longer has.
# --check deletes nothing, and fails if these objects belong to another export.
# --unnamed takes every object from before exports had names for this export's.
set -eu
cd "$(dirname "$0")"
export LC_ALL=C
MODE=\${1:-}
case $MODE in "" | --check | --unnamed) ;; *) echo "Usage: ${PRUNE_SCRIPT} [--check | --unnamed]" >&2; exit 2 ;; esac
NAME=${name}
TEMPLATE='${TEMPLATE}'
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

KINDS='${kinds.map(resourceOf).join("\n")}'
MAKERS='${makers.map(resourceOf).join("\n")}'
RESOURCE='function resource(kind, version) { return tolower(kind) "." (sub("/.*", "", version) ? version : "v1.") }'

# This fails while any aggregated API is down, and lists the others all the same.
kubectl api-resources --no-headers >"$work/served" 2>"$work/error" || true
grep -q '^rolebindings ' "$work/served" || { cat "$work/error" >&2; exit 1; }
awk "$RESOURCE"' { print resource($NF, $(NF - 2)) }' "$work/served" >"$work/kinds"
kubectl get "$(echo "$KINDS" | grep -Fxf "$work/kinds" | paste -sd, -)" --all-namespaces --output "go-template=$TEMPLATE" >"$work/live"
for kind in $(echo "$MAKERS" | grep -Fxf "$work/kinds"); do kubectl get "$kind" --output name; done >"$work/teams"

# Each line gets a verdict. An object that was rendered with no namespace stands for one in any. An unnamed NetworkPolicy
# stays in a namespace that the export has left, since it may guard the pods of a Profile that is still there.
# A RoleBinding's name may hold a line break, but no slash, so such a name cannot pass for another object's line.
# A team can write any export's name on an object in its namespace, so those count only if the export has no others.
awk -v own="$NAME" "$RESOURCE"'
  FILENAME == ARGV[1] { wanted[$0]; split($2, parts, "/"); homes[parts[1]]; next }
  FILENAME == ARGV[2] { sub(".*/", ""); teams[$0]; next }
  { kind = resource($1, $2); id = substr($0, length($1 $2 $3) + 4); slash = index(id, "/") }
  !slash { next }
  (kind " " id) in wanted || (kind " " substr(id, slash)) in wanted {
    isTeams = (substr(id, 1, slash - 1) in teams)
    if (!isTeams) hasOthers = 1
    if ($3 != own && $3 != "?") { if (isTeams) claimed = $3; else print "theirs", $3 }
    next
  }
  $3 == own { print "left", kind, id }
  $3 == "?" && ($1 != "NetworkPolicy" || (substr(id, 1, slash - 1) in homes)) { print "unnamed", kind, id }
  END { if (claimed != "" && !hasOthers) print "theirs", claimed }
' ${INVENTORY} "$work/teams" "$work/live" >"$work/verdicts"

other=$(sed -n 's/^theirs //p' "$work/verdicts" | head -n 1)
if [ -n "$other" ]; then
  echo "The cluster has these objects from the export $other, and this one is called $NAME." >&2
  echo "If this one replaces it, render again with --name $other. If not, take them out of one of the two." >&2
  exit 1
fi
[ "$MODE" != --check ] || exit 0

# A team can make an object that cannot be deleted, and the rest must go all the same.
remove() {
  grep -E "^($1) " "$work/verdicts" | while read -r _ kind id; do
    kubectl delete --ignore-not-found --wait=false --namespace="\${id%%/*}" "$kind/\${id#*/}" </dev/null ||
      echo "  $kind $id" >>"$work/failed"
  done
}
if [ "$MODE" = --unnamed ] || ! grep -qE '^unnamed (deployment|statefulset|daemonset)\\.' "$work/verdicts"; then
  remove 'left|unnamed'
else
  remove left
  echo "These are from before exports had names. There are workloads among them, so they may be another export's:" >&2
  sed -n 's/^unnamed /  /p' "$work/verdicts" >&2
  echo "If the cluster has another export, render and apply that one anew. If not, run $PWD/${PRUNE_SCRIPT} --unnamed." >&2
  exit 1
fi
if [ -e "$work/failed" ]; then
  echo "These could not be deleted. Everything else that has left the export is gone:" >&2
  cat "$work/failed" >&2
  exit 1
fi
`;
}

export function pruningFiles(objects: readonly Manifest[], catalog: Catalog, name: string): [string, string][] {
  const kinds = prunableKinds(catalog);
  const lines = objects
    .filter((object) => kinds.includes(kindOf(object)))
    .map((object) => `${resourceOf(kindOf(object))} ${object.metadata.namespace ?? ""}/${object.metadata.name}\n`);
  return [
    [PRUNE_SCRIPT, script(kinds, Object.keys(catalog.facts.namespaceMakers), name)],
    [INVENTORY, lines.sort().join("")],
  ];
}
