import { execFileSync } from "node:child_process";
import { isDeepStrictEqual } from "node:util";
import { loadAll } from "js-yaml";
import { idOf } from "../../src/manifest/identity";

function onlyNamesDockerHub(line) {
  const sides = /^\S+ \S+: (".*") -> (".*")$/.exec(line.replace(/docker\.io\/(library\/)?/g, ""));
  return sides !== null && sides[1].replaceAll(" ", "") === sides[2].replaceAll(" ", "");
}

/** The list in docs/reference/differences.md. Each is tested against `id path: theirs -> ours`. */
export const DELIBERATE = {
  "nulls, empty maps and status":
    /: null -> undefined$|(metadata\.(annotations|labels)| \.data): \{\} -> undefined$| \.status: .* -> undefined$/,
  "a namespace on a cluster-scoped object":
    /^(Cluster\w+|DecoratorController)\/\S+ \.metadata\.namespace: .* -> undefined$/,
  "CA placeholders": /caBundle: "" -> undefined$/,
  "aggregated rules": /^ClusterRole\S+ \.rules: \[\] -> undefined$/,
  "istiod's failure policy": /istio-validator-istio-system \.webhooks\.0\.failurePolicy: "Ignore" -> undefined$/,
  "what leaks between overlays when they are built as one":
    /^CustomResourceDefinition\/(jobsets|pvcviewers)\.\S+ \S+: "(webhook-service|kubeflow\/pvcviewer-serving-cert)" -> /,
  checksums:
    /\.spec\.template\.metadata\.annotations(\.pulumi-kubeflow\/\w+-checksum: undefined -> "|: undefined -> \{("pulumi-kubeflow\/\w+-checksum":"[^"]+",?)+\}$)/,
  "generated credentials":
    /^Secret\/\S+\/(dex-oidc-client|dex-passwords|oauth2-proxy-\w+|mysql-secret|mlpipeline-minio-artifact|katib-mysql-secrets) \.(data|stringData)/,
  "MySQL's password": /^Deployment\/kubeflow\/mysql \.spec\.template\.spec\.containers\.0\.env\.0\./,
  "full names of images": { test: onlyNamesDockerHub },
  "raised versions":
    /: "\S+(:1\.28\.0" -> "\S+:1\.28\.10|:2\.16\.0" -> "\S+:2\.16\.1|:v3\.7\.3" -> "\S+:v3\.7\.18|:v7\.14\.3" -> "\S+:v7\.15\.6|:4\.00" -> "\S+:4\.44)"$|\.env\.\d+: undefined -> \{"name":"FRONTEND_(IMAGE|TAG)"/,
  "no ACME orders by hand": /^ClusterRole\/cert-manager-edit \.rules\./,
  "users' kinds": /^ClusterRole\/\S+-(edit|view) \.rules\.\d+: undefined -> \{"apiGroups"/,
  "Istio's retired registry": /: ".*gcr\.io\/istio-release.*" -> ".*docker\.io\/istio/,
  "a webhook's port outside the sidecar":
    /(llmisvc|kserve-localmodel)-controller-manager \S+\/excludeInboundPorts: undefined -> "9443"$/,
  "no language models for teams": /^ClusterRole\/kubeflow-kserve-edit \.rules\.0\.resources\./,
  "Knative's rules": /webhook\.serving\.knative\.dev \.webhooks\.0\.rules: .* -> undefined$/,
  "Dex's pause before it stops": /^Deployment\/auth\/dex \S+\.lifecycle: undefined -> \{"preStop"/,
  "startup probes": /\.containers\.\d\.startupProbe(: undefined -> \{|\.failureThreshold: )/,
  "SeaweedFS's wait for itself": /seaweedfs \S+\.postStart\.exec\.command\.2: .* -> .*seq 1 300/,
  "what SeaweedFS does not serve": /seaweedfs \S+\.env: undefined -> \[\{"name":"S3_IAM"/,
  "SeaweedFS's volumes": /seaweedfs \S+\.args\.\d+: undefined -> "-(volume\.max|master\.volumeSizeLimitMB)=/,
  "the guard of Pipelines' API":
    /^(Deployment|Service|ClusterRole)\/(kubeflow\/)?ml-pipeline \S+: (undefined -> \{("name":"guard"|"apiGroups":\["pipelines)|undefined -> \[\{"name":"guard"|888[78] -> 988[78]$)/,
  "Pipelines' servers with a sidecar": /^Deployment\/kubeflow\/ml-pipeline(-ui)? \S+\/inject: undefined -> "true"$/,
  "runtimes with no sidecar": /^ClusterTrainingRuntime\S+ \S+\.template\.metadata: undefined -> \{"labels":\{"sidecar/,
  "jobs with no sidecar": /^ConfigMap\/istio-system\/istio-sidecar-injector \.data\.config: .* -> .*is-ray-node/,
  "trials that are labelled first":
    /^MutatingWebhookConfiguration\/katib\.kubeflow\.org \.webhooks\.1\.objectSelector: undefined -> /,
  "collectors that wait only for training": /katib-config \.data\.katib-config\.yaml: .* -> .*waitAllProcesses: false/,
  "Knative's fields of a pod": /config-features \.data\.[\w.-]+: undefined -> "enabled"$/,
  "a class for models' Ingresses": /inferenceservice-config \.data\.ingress: .* -> .*ingressClassName\\": ?\\"kubeflow/,
  "models that keep their sidecars": /inferenceservice-config \.data\.inferenceService: .* -> .*DisallowedList/,
  "renewed cookies": /^ConfigMap\/istio-system\/istio \.data\.mesh: .* -> .*headersToDownstreamOnAllow/,
  "long cookies": /-web-app-deployment \S+\.env\.\d+: undefined -> \{"name":"GUNICORN_CMD_ARGS"/,
  "archived logs": /ml-pipeline-ui \S+\.env\.\d+: undefined -> \{"name":"ARGO_KEYFORMAT"/,
  "the guard of Pipelines' web app":
    /ml-pipeline-ui \S+: undefined -> \{"name":"guard"|ml-pipeline-ui \S+\.env\.\d+(: undefined -> \{"name":"(NODE_OPTIONS|ARTIFACT_KEY_IS_SHARED)"|\.value: "true" -> "false")/,
  "no right to Secrets": /^(Cluster)?Role\/(kubeflow\/)?(ml-pipeline-ui|(central)?dashboard) \.rules\./,
  "SeaweedFS's ports":
    /^(AuthorizationPolicy\/kubeflow\/seaweedfs-service \.spec\.rules|NetworkPolicy\/kubeflow\/seaweedfs \S+\.ports: undefined)/,
  "the hook in the mesh":
    /\/(metacontroller|kubeflow-pipelines-profile-controller) \S+(\/inject: "false" -> |\.serviceAccountName: undefined|\.spec\.securityContext(\.seccompProfile)?: undefined)/,
  "no shared visualizations": /ml-pipeline-visualizationserver \.spec\.rules: .* -> undefined$/,
  "metadata that is only read": /^VirtualService\/kubeflow\/metadata-grpc \.spec\.http\./,
  "routes that keep the session": /^VirtualService\/\S+ \.spec\.http\.\d+\.name: undefined -> "kubeflow-login"$/,
  "the guard of run metadata":
    /^(Service\/kubeflow\/metadata-envoy-service \S+\.appProtocol|Deployment\/kubeflow\/metadata-\S+ \S+(\/inject: |: .*(guard|8081|grpc-store|kubeflow-metadata-envoy)))/,
  "no Endpoints by hand": /^ClusterRole\/kubeflow-kubernetes-edit \.rules\./,
  "no registration": /^Service\/kubeflow\/profiles-kfam \S+\.appProtocol: undefined -> "http"$/,
  "routes by list":
    /^Service\/kubeflow\/((central)?dashboard|katib-ui) \S+\.appProtocol: undefined -> "http"$|-(web-app(-deployment)?|ui) \S+\.labels\.sidecar\.istio\.io\/inject: undefined -> "true"$/,
  "the dashboard's script":
    /^Deployment\/kubeflow\/(central)?dashboard \S+: undefined -> \[?\{"name":"(guard|NODE_OPTIONS|PROFILE_SETTINGS_PATH)"/,
  "Katib's second containers":
    /^Deployment\/kubeflow\/katib-(ui|db-manager) \.spec\.template\.(spec\.(containers\.(1|0\.(args|ports))|volumes|serviceAccountName):|metadata\.labels)|^(Virtual)?Service\/kubeflow\/katib-ui \.spec\.(http|ports\.1)/,
  "webhooks' gates":
    /^Deployment\/kubeflow\/((admission|poddefaults)-webhook-deployment|spark-operator-webhook|katib-controller|(kserve|kserve-localmodel|llmisvc)-controller-manager) \S+(\.(ports|args)\.\d\S*: |\.args: undefined -> \["--webhook-port=9444"\]|: undefined -> \{"name":"gate")/,
  "the gates of Trainer and JobSet":
    /^Deployment\/kubeflow-system\/(jobset|kubeflow-trainer)-controller-manager \S+(\.ports\S*: |: undefined -> \{"name":"gate")|\.data\.controller_manager_config\.yaml: .* -> .*port: 9444/,
  "viewers who run nothing": /^ClusterRole\/aggregate-to-kubeflow-pipelines-(view|edit) \.rules\./,
  "the wrapper of Pipelines' hook":
    /(\.data\.(wrapper|profile_keys|profile_names)\.py: undefined|\.command\.1: "\/hooks\/sync\.py") -> |: undefined -> \[?\{"name":"PROFILE_SETTINGS"/,
  "what metacontroller updates":
    /^(DecoratorController|ClusterRole\/kubeflow-metacontroller)\S* \S+: ("OnDelete" -> "InPlace"$|undefined -> .*"networkpolicies")/,
  "readiness probes":
    /^Deployment\/kubeflow\/(mysql|kubeflow-pipelines-profile-controller) \S+\.readinessProbe: undefined -> /,
};

/** The rows of that list which only 26.03.1 has. A whole object is `id is lost` or `id is added`. */
export const FROM_26_03_1 = {
  "raised versions":
    /registry\.istio\.io\/release.*1\.30\.1.* -> .*1\.30\.10|:v7\.15\.2" -> "\S+:v7\.15\.6"$|^ConfigMap\/istio-system\/values .*registry\.istio\.io.* -> .*docker\.io\/istio/,
  "what leaks between overlays when they are built as one":
    /^Certificate\S+ \S+: "pvcviewer-selfsigned-issuer" -> "selfsigned-issuer"$/,
  "generated credentials": /^Secret\/\S+\/model-(registry-db-secrets|catalog-postgres) \.(data|stringData)/,
  "the registry's web app in kubeflow":
    /\/kubeflow-user-example-com\/model-registry-ui(-service)? is lost$|\/kubeflow\/model-registry-ui(-service|-editors)? is added$|^ClusterRoleBinding\/model-registry-\S+ \.subjects\.0\.namespace/,
  "the registry's callers": /^AuthorizationPolicy\/\S+\/model-registry-service \.spec\.rules/,
  "the registry's database":
    /^NetworkPolicy\/\S+\/model-registry-db is added$|\/model-registry-db \S+\.readinessProbe: undefined -> /,
  "a confined catalog":
    /\/model-catalog(-server-routes|-postgres)? is added$|\/model-catalog-(server|postgres) \S+\.(serviceAccountName|automountServiceAccountToken|lifecycle|readinessProbe): undefined -> /,
  "webhooks' ports outside the sidecar": /\/allow-apiserver-to-(llmisvc|localmodel)-webhook-server-service is added$/,
  "routes by list": /kserve-models-web-application \S+\.labels\.sidecar\.istio\.io\/inject: undefined -> "true"$/,
  "kfam closed to the gateway": /^NetworkPolicy\/kubeflow\/profiles-kfam \.spec\.ingress\.0\.from/,
  "both webhooks of an upgrade": /^NetworkPolicy\/kubeflow\/poddefaults \.spec\.podSelector/,
};

/** What keeps teams apart on the servers of docs/reference/routes.md. open-ports.test.ts has their inventory. */
export const FOR_ROUTES =
  /(dashboard|web-app(-deployment|lication)?|(katib|registry)-ui|profiles-deployment)-routes$|-gate$|^Sidecar\/kubeflow\/model-registry-ui$|(katib-metrics|kubeflow-workflow)-guard(-\w+)?$|\/(katib-ui-pages|(central)?dashboard-guard|kubeflow-profile-settings)$|^ServiceAccount\/kubeflow\/katib-db-manager$/;

/** The objects that any release with Dex and profiles gains, by their ids. */
export const ALWAYS_ADDED =
  /^CustomResourceDefinition\/\w+\.dex\.coreos\.com$|^IngressClass\/kubeflow$|^NetworkPolicy\/\S+\/without-sidecar$|\/(with-sidecar|kubeflow-credentials|kubeflow-profile-(services|ingresses|viewers|contributors|priorities|experiments|trials|spark))$|\/(before-istio\.katib\.kubeflow\.org|kubeflow-profile-open-jobs|kubeflow-(model|metadata)-\w+|metadata-\w+-deployment-routes|kubeflow-profile-notebook-headers|kubeflow-profile-hosts|kubeflow-profile-former-names|seaweedfs-listings|kubeflow-pipelines-profile-controller-names|ml-pipeline(-ui)?-(guard|routes))$|^(AuthorizationPolicy|ServiceAccount)\/kubeflow\/kubeflow-pipelines-profile-controller$/;

/** The cache of version 1 pipelines, by its objects' ids. */
export const ALWAYS_LOST =
  /\/(cache-server|service-cache-server|cache-webhook-kubeflow|kfp-cache-[\w-]+|kubeflow-pipelines-cache[\w-]*)$/;

export function differences(theirs, ours, path = "") {
  if (isDeepStrictEqual(theirs, ours)) return [];
  if (!theirs || !ours || typeof theirs !== "object" || typeof ours !== "object")
    return [`${path}: ${JSON.stringify(theirs)} -> ${JSON.stringify(ours)}`];
  return [...new Set([...Object.keys(theirs), ...Object.keys(ours)])].flatMap((key) =>
    differences(theirs[key], ours[key], `${path}.${key}`),
  );
}

export function kustomizeBuild(folder, ...flags): any[] {
  return loadAll(
    execFileSync("kustomize", ["build", folder, ...flags], { encoding: "utf8", maxBuffer: 1e9, stdio: "pipe" }),
  );
}

/** How our objects differ from kustomize's: those that only one side has, and each changed field of the rest. */
export function compare(theirs, ours) {
  const twinOf = ({ apiVersion, kind, metadata }) =>
    ours.find(
      (each) =>
        each.apiVersion === apiVersion &&
        each.kind === kind &&
        each.metadata.name === metadata.name &&
        [undefined, metadata.namespace].includes(each.metadata.namespace),
    );
  const twins = new Set(theirs.map(twinOf));
  const changes = theirs
    .filter(twinOf)
    .flatMap((each) =>
      differences(each, JSON.parse(JSON.stringify(twinOf(each)))).map((line) => `${idOf(each)} ${line}`),
    );
  return {
    lost: theirs
      .filter((each) => !twinOf(each))
      .map(idOf)
      .filter((id) => !ALWAYS_LOST.test(id)),
    added: ours
      .filter((each) => !twins.has(each))
      .map(idOf)
      .filter((id) => !FOR_ROUTES.test(id)),
    changes,
    unlisted: changes.filter((line) => !Object.values(DELIBERATE).some((pattern) => pattern.test(line))),
  };
}
