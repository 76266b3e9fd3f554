import { getVersion } from "@pulumi/kubernetes/utilities";
import * as pulumi from "@pulumi/pulumi";
import { KubeflowError } from "../../errors";
import { inputsOfProvider, isConfigSecret, pluginOf, rawValueOf } from "../sdk-internals";

/**
 * The settings with which a create takes over an object that exists. That needs server-side apply, and from 4.29 the
 * provider must be told to use it for creates too.
 */
export const UPSERTS = { enableServerSideApply: "true", upsertExistingObjects: "true" };

/** Unless it is told this, the provider changes a ConfigMap's data by deleting it and creating it again. */
export const UPDATES_CONFIG_MAPS = { enableConfigMapMutable: "true" };

/** `k8s.Provider` would add the environment's settings, and encode once more those that are already text. */
class ProviderCopy extends pulumi.ProviderResource {
  constructor(name: string, inputs: pulumi.Inputs, opts: pulumi.ResourceOptions) {
    super("kubernetes", name, inputs, opts);
  }
}

function defaultProviderInputs(): pulumi.Inputs {
  const entries = Object.entries(pulumi.runtime.allConfig()).filter(([key]) => key.startsWith("kubernetes:"));
  return Object.fromEntries(
    entries.map(([key, value]) => [key.split(":").at(-1), isConfigSecret(key) ? pulumi.secret(value) : value]),
  );
}

function inputsOf(provider: pulumi.ProviderResource): pulumi.Inputs {
  const inputs = inputsOfProvider(provider);
  if (!inputs) {
    throw new KubeflowError(
      "The given provider does not show its settings, and `adopt` and `crdState` need to know its cluster.",
      "Pass `kubeconfig` in place of the provider.",
    );
  }
  // An input that was never set is left out. Its Output would be unknown in a preview, and so would the whole copy's
  // configuration.
  return Object.fromEntries(
    Object.entries(inputs).map(([key, input]) => [
      key,
      rawValueOf(input).then((value) => (value === undefined ? value : input)),
    ]),
  );
}

/** The settings of a provider, or of the default one. */
export function settingsOf(provider: pulumi.ProviderResource | undefined): pulumi.Inputs {
  return provider ? inputsOf(provider) : defaultProviderInputs();
}

/**
 * A copy of a provider, or of the default one, with further settings. Pulumi replaces nothing when a resource moves
 * between two providers of the same cluster, so a copy can come and go.
 */
export function copyProvider(
  name: string,
  settings: pulumi.Inputs,
  original: pulumi.ProviderResource | undefined,
  parent: pulumi.Resource,
): pulumi.ProviderResource {
  const { version = getVersion(), pluginDownloadURL } = original ? pluginOf(original) : {};
  return new ProviderCopy(
    name,
    { ...settingsOf(original), ...settings },
    // It goes when it is no longer needed, so it must not inherit the caller's `protect`.
    { parent, protect: false, version, pluginDownloadURL },
  );
}
