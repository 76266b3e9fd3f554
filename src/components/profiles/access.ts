import type { EnabledComponents } from "../../blueprint/spec";
import type { Manifest } from "../../manifest";
import { admissionPolicy, IS_NO_ADMINISTRATOR, onWrite } from "../base";
import { publicAddressOf } from "../gateway/provides";
import { PROFILE_LABELS } from "./provides";

export const HOSTS_POLICY = "kubeflow-profile-hosts";

/**
 * An Ingress or a DomainMapping can take any host's requests, and with them their senders' sessions. Operators also make
 * Ingresses for users, so taking the right from users would not do. KServe's own hosts are `<model>-<profile>.<domain>`.
 * A host that fits two profiles, as `m-a-b` fits `b` and `a-b`, belongs to the one with the longer name.
 */
export function hostsPolicy(enabled: EnabledComponents): Manifest[] {
  const { host } = publicAddressOf(enabled);
  const isOwn = [
    "host.split('.')[0].endsWith('-' + request.namespace)",
    "!host.contains('*')",
    ...(host ? [`host != '${host}'`] : []),
  ];
  const spec = {
    // The policy is evaluated once for each profile's namespace.
    paramKind: { apiVersion: "v1", kind: "Namespace" },
    matchConstraints: {
      namespaceSelector: { matchLabels: PROFILE_LABELS },
      resourceRules: [
        onWrite("networking.k8s.io", ["ingresses"]),
        onWrite("serving.knative.dev", ["domainmappings"]),
        onWrite("serving.kserve.io", ["inferenceservices"], ["CREATE"]),
      ],
    },
    matchConditions: [
      { name: "changes-spec", expression: "oldObject == null || object.spec != oldObject.spec" },
      IS_NO_ADMINISTRATOR,
    ],
    variables: [
      {
        name: "hosts",
        expression: `request.kind.kind == 'DomainMapping' ? [string(object.metadata.name)]
          : request.kind.kind == 'InferenceService' ? [string(object.metadata.name) + '-' + request.namespace]
          : has(dyn(object.spec).defaultBackend) || !has(dyn(object.spec).rules) ? ['*']
          : dyn(object.spec).rules.map(rule, has(rule.host) ? string(rule.host) : '*')`.replace(/\s+/g, " "),
      },
    ],
    validations: [
      {
        expression: `variables.hosts.all(host, ${isOwn.join(" && ")})`,
        message: "A profile may claim only hosts of the form <name>-<profile>.<domain>, and no default backend.",
      },
      {
        expression: `!params.metadata.name.endsWith('-' + request.namespace) || !variables.hosts.exists(host, host.split('.')[0].endsWith('-' + params.metadata.name))`,
        messageExpression:
          "'This host ends in the name of the profile ' + params.metadata.name + '. Choose another name.'",
      },
    ],
  };
  const paramRef = { selector: { matchLabels: { ...PROFILE_LABELS } }, parameterNotFoundAction: "Deny" };
  return admissionPolicy(HOSTS_POLICY, spec, paramRef);
}
