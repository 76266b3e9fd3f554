import { groupOf, isWebhookConfiguration, type Manifest, podSpecOf, referencesOf } from "../../manifest";
import type { ObjectIndex } from "../object-index";
import { preferred, required, type Rule } from "../rule";
import { asksForInjectedCa } from "../webhooks";

const CERT_MANAGER = "cert-manager.io";

function certificatesWriting(
  secret: string | undefined,
  namespace: string | undefined,
  index: ObjectIndex,
): Manifest[] {
  return index
    .inNamespace(namespace, "Certificate")
    .filter((each) => groupOf(each) === CERT_MANAGER && secret !== undefined && each.spec?.secretName === secret);
}

/** The Certificate and the controller that an object's CA comes from. */
export function caSourcesOf(object: Manifest, index: ObjectIndex): Manifest[] {
  if (!asksForInjectedCa(object)) return [];
  const [namespace, name] = object.metadata.annotations?.["cert-manager.io/inject-ca-from"]?.split("/") ?? [];
  const injector = index.facts.caInjector ? index.matching(index.facts.caInjector) : [];
  return [...index.get(CERT_MANAGER, "Certificate", namespace, name), ...injector];
}

/** An issuer signs a Certificate, whose Secret a pod mounts and whose CA a webhook trusts. */
export const certificateChain: Rule = (object, index) => {
  const { namespace } = object.metadata;
  if (isWebhookConfiguration(object) || object.kind === "APIService") {
    return caSourcesOf(object, index).map((source) => required(source, "supplies its CA"));
  }
  if (groupOf(object) === CERT_MANAGER) {
    const { kind = "Issuer", name } = object.spec?.issuerRef ?? {};
    const signers = [
      ...index.get(CERT_MANAGER, kind, kind === "Issuer" ? namespace : undefined, name),
      ...certificatesWriting(object.spec?.ca?.secretName, namespace, index),
      ...index.get("", "Secret", namespace, object.spec?.ca?.secretName),
    ];
    // cert-manager would create a declared Secret first, and a provider that does not upsert would then fail on it.
    const targets = index.get("", "Secret", namespace, object.spec?.secretName);
    return [
      ...signers.map((each) => required(each, "signs for it")),
      ...targets.map((each) => required(each, "receives it")),
    ];
  }
  return referencesOf(podSpecOf(object))
    .filter(({ kind }) => kind === "Secret")
    .flatMap(({ name, use, optional }) =>
      certificatesWriting(name, namespace, index).map((certificate) =>
        (optional ? preferred : required)(certificate, `writes the Secret that it ${use}`),
      ),
    );
};
