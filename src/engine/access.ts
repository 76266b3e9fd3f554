import * as pulumi from "@pulumi/pulumi";
import type { Address } from "../cluster/kubeconfig";
import { KubeflowError } from "../errors";

type Setting = string | undefined;

/**
 * A provider's inputs come back as outputs, though its class does not declare them. In a preview `apply` treats one
 * that was never set like one that is unknown, and only the promise behind it tells them apart.
 */
export type ProviderInputs = Record<string, { promise(withUnknowns: true): Promise<Setting> } | undefined>;

/** False for a provider that was made in another program, of which this one has only a reference. */
export function showsInputs(provider: pulumi.ProviderResource): boolean {
  return "kubeconfig" in provider;
}

/** A provider's settings as text, or the default provider's from the stack's config. Undefined while any is unknown. */
async function providerSettings(
  provider: pulumi.ProviderResource | undefined,
  keys: string[],
): Promise<Setting[] | undefined> {
  if (!provider) return keys.map((key) => pulumi.runtime.getConfig(`kubernetes:${key}`));
  const inputs = provider as unknown as ProviderInputs;
  const settings = await Promise.all(keys.map(async (key) => inputs[key]?.promise(true)));
  return pulumi.containsUnknowns(settings) ? undefined : settings;
}

/** Where the provider writes. Undefined if that is not yet known, or is a folder instead of a cluster. */
export async function addressOf(provider: pulumi.ProviderResource | undefined): Promise<Address | undefined> {
  if (provider && !showsInputs(provider)) {
    throw new KubeflowError(
      "The given provider does not show its kubeconfig, and the ambient one may be another cluster's.",
      "Pass `kubeconfig` in place of the provider, or set `gates: false`.",
    );
  }
  const settings = await providerSettings(provider, ["kubeconfig", "context", "cluster", "renderYamlToDirectory"]);
  if (!settings) return undefined;
  const [kubeconfig, context, cluster, renderYamlToDirectory] = settings;
  return renderYamlToDirectory ? undefined : { kubeconfig: kubeconfig || undefined, context, cluster };
}
