import * as pulumi from "@pulumi/pulumi";
import type { Address } from "../cluster/connection";
import { KubeflowError } from "../errors";
import { known } from "./outputs";

const KEYS = ["kubeconfig", "context", "cluster", "renderYamlToDirectory"] as const;

/** Where the provider writes. Undefined if that is not yet known, or is a folder instead of a cluster. */
export async function addressOf(provider: pulumi.ProviderResource | undefined): Promise<Address | undefined> {
  // A provider's inputs come back as outputs, though its class does not declare them.
  const inputs = provider as unknown as Record<string, pulumi.Output<string | undefined>> | undefined;
  if (inputs && !("kubeconfig" in inputs)) {
    throw new KubeflowError(
      "The given provider does not show its kubeconfig, and the ambient one may be another cluster's.",
      "Pass `kubeconfig` in place of the provider, or set `gates: false`.",
    );
  }
  const defaults = (key: string): string | undefined => pulumi.runtime.getConfig(`kubernetes:${key}`);
  const values = await known<(string | undefined)[]>(pulumi.all(KEYS.map((key) => (inputs ? inputs[key] : defaults(key)))));
  if (!values) return undefined;
  const [kubeconfig, context, cluster, renderYamlToDirectory] = values.value;
  return renderYamlToDirectory ? undefined : { kubeconfig: kubeconfig || undefined, context, cluster };
}
