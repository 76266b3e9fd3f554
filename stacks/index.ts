import { setFlagsFromString } from "node:v8";
import { argsFromConfig, Kubeflow } from "pulumi-kubeflow";

// The SDK makes much garbage from large CRDs, and V8 would let the heap grow to several times what is in use.
setFlagsFromString("--heap-growing-percent=25");

const { components, url, email, password, integrations } = new Kubeflow("kubeflow", argsFromConfig());

// Pulumi warns of each output that is undefined.
export = {
  ...(components.gateway && { url }),
  ...(components.dex && { email, password }),
  ...(components.kueue && { integrations }),
};
