import { argsFromConfig, Kubeflow } from "pulumi-kubeflow";

const args = argsFromConfig();
const { components, url, address, email, password, integrations } = new Kubeflow("kubeflow", args);

// Pulumi warns of each output that is undefined.
export = {
  ...(components.gateway && { url }),
  ...(args.gateway?.serviceType === "LoadBalancer" && { address }),
  ...(components.dex && { email, password }),
  ...(components.kueue && { integrations }),
};
