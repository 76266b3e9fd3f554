import { containersOf, fromSecret, type Manifest, podSpecOf, type V1SecretKeySelector } from "../manifest";
import type { SecretGate } from "../plan/model";
import type { Redirect } from "./credentials";

/** Makes each pod that reads a credential from upstream's Secret read it from the existing one instead. */
export function redirectSecrets(objects: readonly Manifest[], redirects: readonly Redirect[]): void {
  for (const { secret, key, to } of redirects) {
    const { name, namespace } = secret.metadata;
    const neighbours = objects.filter(({ metadata }) => metadata.namespace === namespace);
    for (const container of neighbours.flatMap((object) => containersOf(podSpecOf(object)))) {
      for (const variable of container.env ?? [])
        if (isKey(variable.valueFrom?.secretKeyRef, name, key)) Object.assign(variable, fromSecret(to.name, to.key));
      for (const { secretRef, prefix = "" } of container.envFrom ?? [])
        if (secretRef?.name === name)
          container.env = [{ name: prefix + key, ...fromSecret(to.name, to.key) }, ...(container.env ?? [])];
    }
  }
}

/**
 * The keys that must exist before an object is sent. Upstream's Secret waits for them too, so that it does not lose a
 * credential which running pods still read.
 */
export function secretGatesOf(object: Manifest, redirects: readonly Redirect[]): SecretGate[] {
  const { namespace = "" } = object.metadata;
  const reads = ({ name, key }: Redirect["to"]): boolean =>
    containersOf(podSpecOf(object)).some(({ env = [] }) =>
      env.some(({ valueFrom }) => isKey(valueFrom?.secretKeyRef, name, key)),
    );
  return redirects
    .filter(({ secret, to }) => secret === object || (secret.metadata.namespace === namespace && reads(to)))
    .map(({ to: { name, key }, setting }) => ({
      type: "secret",
      key: `secret ${namespace}/${name}/${key}`,
      namespace,
      name,
      dataKey: key,
      setting,
    }));
}

function isKey(reference: V1SecretKeySelector | undefined, name: string, key: string): boolean {
  return reference?.name === name && reference.key === key;
}
