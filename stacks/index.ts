import { argsFromConfig, Kubeflow } from "pulumi-kubeflow";

const kubeflow = new Kubeflow("kubeflow", argsFromConfig());

export const { url, email, password } = kubeflow;
export const integrations = kubeflow.components.kueue?.integrations;
