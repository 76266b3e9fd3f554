import { argsFromConfig, Kubeflow } from "pulumi-kubeflow";

const { components, url, email, password, integrations } = new Kubeflow("kubeflow", argsFromConfig());

// Pulumi warns of each output that is undefined.
export = {
  ...(components.gateway && { url }),
  ...(components.dex && { email, password }),
  ...(components.kueue && { integrations }),
};
