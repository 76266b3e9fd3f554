import { append, isWebhookConfiguration, type Manifest, unique, webhooksIn } from "../../manifest";
import type { ObjectIndex } from "../object-index";
import { required, type Rule } from "../rule";
import { isSelfCertifying } from "../webhooks";

function backendsOf(registration: Manifest, index: ObjectIndex): { services: Manifest[]; workloads: Manifest[] } {
  const references = [
    registration.spec?.service,
    ...webhooksIn(registration).map((each) => each.clientConfig?.service),
  ];
  const backends = references.map((reference) => index.backendOf(reference));
  return {
    services: unique(backends.flatMap(({ service }) => service)),
    workloads: unique(backends.flatMap(({ workloads }) => workloads)),
  };
}

function configurationsPatchedBy(index: ObjectIndex): Map<Manifest, Manifest[]> {
  const patched = new Map<Manifest, Manifest[]>();
  for (const kind of ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"]) {
    for (const configuration of index.ofKind(kind).filter(isSelfCertifying)) {
      for (const workload of backendsOf(configuration, index).workloads) append(patched, workload, configuration);
    }
  }
  return patched;
}

/**
 * A webhook or an APIService that is registered before it serves fails unrelated requests, so its backend comes first.
 * A backend that publishes its own CA needs the configuration as it starts, so there the order is reversed.
 */
export const backendAndRegistration: Rule = (object, index) => {
  if (!isWebhookConfiguration(object) && object.kind !== "APIService") {
    const configurations = index.derive(configurationsPatchedBy).get(object) ?? [];
    return configurations.map((configuration) => required(configuration, "receives its CA as it starts"));
  }
  const { services, workloads } = backendsOf(object, index);
  return [...services, ...(isSelfCertifying(object) ? [] : workloads)].map((each) => required(each, "serves it"));
};
