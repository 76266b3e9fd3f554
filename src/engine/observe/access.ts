import * as pulumi from "@pulumi/pulumi";
import type { Address } from "../../cluster/kubeconfig";
import { KubeflowError } from "../../errors";
import { inputsOfProvider, rawValueOf } from "../sdk-internals";

async function settingOf(provider: pulumi.ProviderResource | undefined, key: string): Promise<string | undefined> {
  if (!provider) return pulumi.runtime.getConfig(`kubernetes:${key}`);
  const input = inputsOfProvider(provider)?.[key];
  return input && rawValueOf(input);
}

/** A folder that is not yet known counts too. */
export async function rendersToDirectory(provider: pulumi.ProviderResource | undefined): Promise<boolean> {
  return Boolean(await settingOf(provider, "renderYamlToDirectory"));
}

/** The cluster to which the provider writes. Undefined while that is not yet known. */
export async function addressOf(provider: pulumi.ProviderResource | undefined): Promise<Address | undefined> {
  if (provider && !inputsOfProvider(provider)) {
    throw new KubeflowError(
      "The given provider does not show its kubeconfig, and the ambient one may be another cluster's.",
      "Pass `kubeconfig` in place of the provider, or set `gates: false`.",
    );
  }
  const settings = await Promise.all(["kubeconfig", "context", "cluster"].map((key) => settingOf(provider, key)));
  const [kubeconfig, context, cluster] = settings;
  if (pulumi.containsUnknowns(settings)) return undefined;
  return { kubeconfig: kubeconfig || undefined, context, cluster };
}
