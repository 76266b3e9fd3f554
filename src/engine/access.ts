import * as pulumi from "@pulumi/pulumi";
import type { Address } from "../cluster/kubeconfig";
import { KubeflowError } from "../errors";
import { inputsOfProvider, rawValueOf } from "./sdk-internals";

/** Where the provider writes. Undefined if that is not yet known, or is a folder instead of a cluster. */
export async function addressOf(provider: pulumi.ProviderResource | undefined): Promise<Address | undefined> {
  const inputs = provider && inputsOfProvider(provider);
  if (provider && !inputs) {
    throw new KubeflowError(
      "The given provider does not show its kubeconfig, and the ambient one may be another cluster's.",
      "Pass `kubeconfig` in place of the provider, or set `gates: false`.",
    );
  }
  const read = async (key: string): Promise<string | undefined> =>
    inputs ? inputs[key] && rawValueOf(inputs[key]) : pulumi.runtime.getConfig(`kubernetes:${key}`);
  const settings = await Promise.all(["kubeconfig", "context", "cluster", "renderYamlToDirectory"].map(read));
  const [kubeconfig, context, cluster, renderYamlToDirectory] = settings;
  if (pulumi.containsUnknowns(settings) || renderYamlToDirectory) return undefined;
  return { kubeconfig: kubeconfig || undefined, context, cluster };
}
