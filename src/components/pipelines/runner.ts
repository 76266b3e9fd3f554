// With no mesh, runs start in the namespace of Pipelines' servers. A role and an admission policy keep them apart.
import type { Common } from "../../config/common";
import { findObject, type Labels, type Manifest, podSpecOf, referencesOf, unique } from "../../manifest";
import { pullSecretNames } from "../../transform/pull-secrets";
import { admissionPolicy, mustFind } from "../base";
import { PROFILE_KEY as STORE_KEY } from "./provides";

export const RUNS_POLICY = "kubeflow-pipelines-runs";
const NAMESPACE = "kubeflow";

const READ = ["get", "list", "watch"];
/** What Argo's executor, the driver and the launcher ask for. Upstream's role also makes workloads and enters pods. */
const RUNNER_RULES = [
  { apiGroups: [""], resources: ["secrets"], resourceNames: [STORE_KEY], verbs: ["get"] },
  { apiGroups: [""], resources: ["configmaps", "pods", "pods/log"], verbs: READ },
  { apiGroups: [""], resources: ["persistentvolumeclaims"], verbs: [...READ, "create", "update", "patch", "delete"] },
  { apiGroups: ["argoproj.io"], resources: ["workflows"], verbs: [...READ, "update", "patch"] },
  { apiGroups: ["argoproj.io"], resources: ["workflowtaskresults"], verbs: ["create", "patch"] },
];

/** The other kinds of volume hand a Secret to a server that the pod names. */
const PLAIN_VOLUMES = ["configMap", "secret", "projected", "emptyDir", "downwardAPI", "persistentVolumeClaim"];
const VOLUMES = [...PLAIN_VOLUMES, "ephemeral", "nfs", "csi", "image"];

const isNoCopy = (spec: string): string =>
  `![${spec}.?dataSource.?name.orValue(''), ${spec}.?dataSourceRef.?name.orValue('')].exists(name, name in variables.claims)`;
const namesNoSecret = (...names: string[]): string =>
  `![${names.map((name) => `${name}.orValue('')`).join(", ")}].exists(name, name in variables.secrets)`;

/** By message, what must hold of a run's pod. */
const POD_RULES = {
  // No account of the platform has this right, and no task can end without it.
  "A run's service account needs the role pipeline-runner.": `authorizer.serviceAccount('${NAMESPACE}', variables.spec.serviceAccountName)
    .group('argoproj.io').resource('workflowtaskresults').namespace('${NAMESPACE}').check('create').allowed()`,
  "A run may not use a Secret of the platform.": `variables.volumes.all(volume,
      ${namesNoSecret("volume.?secret.?secretName", "volume.?csi.?nodePublishSecretRef.?name")} &&
      volume.?projected.?sources.orValue([]).all(source, ${namesNoSecret("source.?secret.?name")})) &&
    (variables.spec.containers + variables.spec.?initContainers.orValue([])).all(container,
      container.?env.orValue([]).all(each, ${namesNoSecret("each.?valueFrom.?secretKeyRef.?name")}) &&
      container.?envFrom.orValue([]).all(each, ${namesNoSecret("each.?secretRef.?name")}))`,
  "A run may not mount or copy a claim of the platform.": `variables.volumes.all(volume,
    !(volume.?persistentVolumeClaim.?claimName.orValue('') in variables.claims) &&
    ${isNoCopy("volume.?ephemeral.?volumeClaimTemplate.?spec")})`,
  [`A run's volumes may be only of these kinds: ${VOLUMES.join(", ")}.`]: `variables.volumes.all(volume,
    ${VOLUMES.map((kind) => `has(volume.${kind})`).join(" || ")})`,
  "A run's pod may not have the labels by which a Service of the platform finds its own.": `!variables.selectors.exists(selector,
    selector.all(key, object.metadata.?labels[?key].orValue('') == selector[key]))`,
};

const CLAIM_RULES = {
  "A run may not change or copy a claim of the platform.": `!(request.name in variables.claims) &&
    (request.operation != 'CREATE' || ${isNoCopy("variables.spec")})`,
};

/** Returns the objects to add. `protectPlatform` tells the policy what is the platform's. */
export function confineRuns(objects: readonly Manifest[], { images }: Common): Manifest[] {
  mustFind(objects, "Role", "pipeline-runner").rules = structuredClone(RUNNER_RULES);
  const validations = (resource: string, rules: Record<string, string>): object[] =>
    Object.entries(rules).map(([message, rule]) => ({
      expression: `request.resource.resource != '${resource}' || (${rule.replace(/\s+/g, " ")})`,
      message,
    }));
  const on = (resource: string, ...operations: string[]): object => ({
    apiGroups: [""],
    apiVersions: ["v1"],
    operations,
    resources: [resource],
  });
  const spec = {
    matchConstraints: {
      namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": NAMESPACE } },
      resourceRules: [on("pods", "CREATE"), on("persistentvolumeclaims", "CREATE", "UPDATE", "DELETE")],
    },
    // That is Argo's controller and the runs. Kubernetes' own controllers make the pods of the servers.
    matchConditions: [
      { name: "by-a-neighbour", expression: `'system:serviceaccounts:${NAMESPACE}' in request.userInfo.groups` },
    ],
    variables: [
      { name: "secrets", expression: JSON.stringify(pullSecretNames(images)) },
      { name: "claims", expression: "[]" },
      { name: "selectors", expression: "[]" },
      // With a type, each rule would be reported as wrong for the other kind.
      { name: "spec", expression: "dyn(object.spec)" },
      { name: "volumes", expression: "variables.spec.?volumes.orValue([])" },
    ],
    validations: [...validations("pods", POD_RULES), ...validations("persistentvolumeclaims", CLAIM_RULES)],
  };
  return admissionPolicy(RUNS_POLICY, spec);
}

/** Lists in the policy what every component keeps or reads in the namespace. The user's own overlays stay open to runs. */
export function protectPlatform(shipped: readonly Manifest[]): void {
  const policy = findObject(shipped, "ValidatingAdmissionPolicy", RUNS_POLICY);
  if (!policy) return;
  const neighbours = shipped.filter(({ metadata }) => metadata.namespace === NAMESPACE);
  const references = neighbours.flatMap((object) => (podSpecOf(object) ? referencesOf(podSpecOf(object)) : []));
  const namesOf = (kind: string): string[] =>
    [...neighbours.map((each) => ({ kind: each.kind, name: each.metadata.name })), ...references]
      .filter((each) => each.kind === kind)
      .map(({ name }) => name);
  const specsOf = (kind: string): Manifest["spec"][] =>
    neighbours.filter((each) => each.kind === kind).map(({ spec }) => spec);
  const withKeys = [...specsOf("Certificate"), ...specsOf("Ingress").flatMap(({ tls = [] }) => tls)];
  const secrets = [...namesOf("Secret"), ...withKeys.flatMap(({ secretName }) => secretName ?? [])];
  const found: Record<string, (string | Labels)[] | undefined> = {
    secrets: secrets.filter((name) => name !== STORE_KEY).sort(),
    claims: namesOf("PersistentVolumeClaim").sort(),
    selectors: specsOf("Service").flatMap(({ selector }) => selector ?? []),
  };
  for (const variable of policy.spec.variables) {
    const more = found[variable.name];
    if (more) variable.expression = JSON.stringify(unique([...JSON.parse(variable.expression), ...more]));
  }
}
