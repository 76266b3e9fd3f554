import { findObject, type Manifest, podSpecOf } from "../../manifest";

/** The images that the operator adds to users' pods, by the flag that names each. These are its own defaults. */
export const BUILT_IN_IMAGES = {
  "--pytorch-init-container-image": "docker.io/library/alpine:3.10",
  "--mpi-kubectl-delivery-image": "ghcr.io/kubeflow/training-v1/kubectl-delivery:latest",
};

/** No manifest names them, so `images` could neither list nor move them, and the first has no registry in its name. */
export function nameBuiltInImages(shipped: readonly Manifest[]): void {
  const operator = findObject(shipped, "Deployment", "training-operator");
  if (!operator) return;
  const [container] = podSpecOf(operator).containers;
  const words = [...(container.command ?? []), ...(container.args ?? [])];
  for (const [flag, image] of Object.entries(BUILT_IN_IMAGES))
    if (!words.some((word) => word.includes(flag.slice(1)))) (container.args ??= []).push(`${flag}=${image}`);
}
