// What a profile may write, where a controller that serves every team would otherwise carry it to another.
import type { Manifest } from "../../manifest";
import { admissionPolicy, IS_NO_ADMINISTRATOR, onWrite } from "../base";
import { PROFILE_LABELS, PROFILE_SETTINGS } from "./provides";

/** Annotations with which an ingress controller calls any address, takes further hosts, or runs its writer's code. */
export const FAR_REACHING = String.raw`/(auth-url|mirror-target|server-alias|[a-z-]*snippet)$|^alb\.ingress\.kubernetes\.io/(actions|conditions)\.`;

/**
 * The operator runs spark-submit in its own pod, with its own rights. These settings have that program send the driver
 * elsewhere, load a class, or read a file of that pod, where the operator's token lies.
 */
export const FOR_THE_SUBMITTER = [
  "=",
  String.raw`^spark\.(master|remote|submit\.deployMode|kerberos\.keytab|yarn\.keytab|jars\.ivySettings)$`,
  String.raw`^spark\.kubernetes\.(context|driver\.master|kerberos\.krb5\.path)$`,
  String.raw`^spark\.kubernetes\.(driver|executor)\.(podTemplateFile|pod\.featureSteps)$`,
  String.raw`^spark\.kubernetes\.authenticate\.(submission\.|driver\.[A-Za-z]+File$)`,
].join("|");

/** A file that spark-submit does not upload from the operator's pod, because it is in the image or has a URL. */
export const NOT_UPLOADED = String.raw`^(\s*(local|https?|s3a?|gs|abfss?|wasbs?|hdfs|oss)://[^,]*(,|$))*$`;

/** An object that already breaks a rule can still be stopped, relabelled and deleted. */
const changes = (field: string): string => `oldObject == null || object.${field} != oldObject.${field}`;

const mayReportOn = (group: string, resource: string): string =>
  `authorizer.group('${group}').resource('${resource}').subresource('status').check('update').allowed()`;

interface Limit {
  readonly on: object;
  /** Whether a request needs judging. */
  readonly when: string;
  readonly variables?: Record<string, string>;
  /** What must hold, by the message with which the request is otherwise refused. */
  readonly rules: Record<string, string>;
}

const LIMITS: Record<string, Limit> = {
  services: {
    on: onWrite("", ["services"]),
    when: `(has(object.spec.externalName) && (${changes("spec.?externalName")})) || (has(object.spec.externalIPs) && (${changes("spec.?externalIPs")}))`,
    rules: {
      // Any name can resolve to a pod. Knative and KServe write only the names of their own gateway and routes.
      "A profile may have no ExternalName Service, because an ingress controller would follow it to another team's pods. Call the host by its own name, or ask an administrator to make the Service.": `!has(object.spec.externalName) || ${mayReportOn("serving.knative.dev", "routes")} || ${mayReportOn("serving.kserve.io", "inferenceservices")}`,
      "A profile's Service may have no externalIPs, because it would receive what other teams send to those addresses.":
        "!has(object.spec.externalIPs)",
    },
  },
  ingresses: {
    on: onWrite("networking.k8s.io", ["ingresses"]),
    when: `${changes("metadata.?annotations")} || object.spec != oldObject.spec`,
    rules: {
      "An Ingress that the platform's gateway serves may have no tls, because it would add a server there for any host, with any of the gateway's certificates.":
        "!has(object.spec.tls) || ![string(object.spec.?ingressClassName.orValue('')), string(object.metadata.?annotations[?'kubernetes.io/ingress.class'].orValue(''))].exists(name, name in ['kubeflow', 'istio'])",
      "A profile's Ingress may have no annotation that names another address or host, and no snippet. Ask an administrator to make it.": `!has(object.metadata.annotations) || !object.metadata.annotations.exists(key, key.matches(r'${FAR_REACHING}'))`,
    },
  },
  viewers: {
    on: onWrite("kubeflow.org", ["pvcviewers"]),
    when: `has(object.spec.networking) && (${changes("spec.?networking")})`,
    rules: {
      "A viewer's basePrefix must be /pvcviewers, because another could take the requests for a web app or for another team's notebook.":
        "object.spec.networking.?basePrefix.orValue('') in ['/pvcviewers', '/pvcviewer']",
    },
  },
  contributors: {
    on: onWrite("rbac.authorization.k8s.io", ["rolebindings"]),
    when: "has(object.metadata.annotations) && ['user', 'role'].all(key, key in object.metadata.annotations)",
    rules: {
      "A RoleBinding with the annotations `user` and `role` must have exactly one subject, because the dashboard would otherwise fail for other teams too.":
        "has(object.subjects) && size(object.subjects) == 1",
    },
  },
  priorities: {
    on: onWrite("", ["pods"], ["CREATE"]),
    when: "has(object.spec.priorityClassName)",
    rules: {
      "A profile's pod may not have one of the system's priority classes, with which it would evict other teams' pods.":
        "!object.spec.priorityClassName.startsWith('system-')",
    },
  },
  experiments: {
    on: onWrite("kubeflow.org", ["experiments"]),
    when: `object.?spec.?trialTemplate.?configMap.hasValue() && (${changes("?spec.?trialTemplate")})`,
    variables: {
      home: "object.spec.trialTemplate.configMap.?configMapNamespace.orValue('')",
      name: "object.spec.trialTemplate.configMap.?configMapName.orValue('')",
    },
    rules: {
      // The API server asks a policy before a validating webhook, and Katib's quotes the whole ConfigMap in its refusal.
      "An experiment's template must be in its own profile or among the platform's, because Katib would show it any other team's ConfigMap.": `variables.home == request.namespace || (variables.home == '${PROFILE_SETTINGS.namespace}' && variables.name != '${PROFILE_SETTINGS.name}')`,
    },
  },
  trials: {
    on: onWrite("kubeflow.org", ["trials"]),
    when: `object.?spec.?runSpec.?kind.hasValue() && (${changes("?spec.?runSpec")})`,
    rules: {
      "A trial must run a job, because Katib would make a PersistentVolume, a Role or a RoleBinding with its own rights.":
        "!(string(object.spec.runSpec.kind).lowerAscii() in ['persistentvolume', 'role', 'rolebinding'])",
    },
  },
  spark: {
    on: onWrite("sparkoperator.k8s.io", ["sparkapplications"]),
    when: changes("spec"),
    variables: {
      conf: "object.spec.?sparkConf.orValue({})",
      main: "object.spec.?mainApplicationFile.orValue('')",
    },
    rules: {
      "A job's mode must be cluster, because in any other its code would run in the operator's pod, with the operator's rights.":
        "object.spec.?mode.orValue('cluster') == 'cluster'",
      "spark.kubernetes.namespace must be the profile's own.":
        "variables.conf[?'spark.kubernetes.namespace'].orValue(request.namespace) == request.namespace",
      "The operator submits every team's jobs, so a job may not choose its mode, server, credentials, keytab, pod template file or feature steps in sparkConf, nor give an option as its mainApplicationFile.": `!variables.conf.exists(key, key.matches(r'${FOR_THE_SUBMITTER}')) && variables.main != '' && !variables.main.startsWith('-')`,
      "With spark.kubernetes.file.upload.path, each file must have a URL or start with local://, because any other would be uploaded from the operator's pod.": `!('spark.kubernetes.file.upload.path' in variables.conf) || (variables.main.matches(r'${NOT_UPLOADED}') && variables.conf.all(key, !key.matches(r'^spark\\.(files|jars|archives|submit\\.pyFiles)$') || variables.conf[key].matches(r'${NOT_UPLOADED}')) && (${["files", "jars", "archives", "pyFiles"].map((list) => `object.spec.?deps.?${list}.orValue([])`).join(" + ")}).all(file, file.matches(r'${NOT_UPLOADED}')))`,
    },
  },
};

export const limitOn = (what: keyof typeof LIMITS): string => `kubeflow-profile-${what}`;

/** Each holds whether or not its kind is installed, since an overlay or another stack may bring it. */
export function limitsOnProfiles(): Manifest[] {
  return Object.entries(LIMITS).flatMap(([what, { on, when, variables, rules }]) =>
    admissionPolicy(limitOn(what), {
      matchConstraints: { namespaceSelector: { matchLabels: PROFILE_LABELS }, resourceRules: [on] },
      matchConditions: [{ name: "needs-judging", expression: when }, IS_NO_ADMINISTRATOR],
      ...(variables && { variables: Object.entries(variables).map(([name, expression]) => ({ name, expression })) }),
      validations: Object.entries(rules).map(([message, expression]) => ({ expression, message })),
    }),
  );
}
