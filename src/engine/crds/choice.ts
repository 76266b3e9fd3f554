import type * as pulumi from "@pulumi/pulumi";
import type { Common } from "../../config/common";
import { KubeflowError } from "../../errors";
import { isCrd, type Manifest, placeholdersIn } from "../../manifest";
import { rendersToDirectory } from "../access";
import { known } from "../outputs";
import { isMocked, mayBeTransformed } from "../sdk-internals";

/**
 * Whether CRDs are held as hashes. It is a promise unless the answer is plainly no, because a provider's inputs are
 * Outputs, and the SDK learns of a parent's transforms only as it registers that parent.
 */
export function hashesCrds(
  { crdState, gates }: Common,
  provider: pulumi.ProviderResource | undefined,
  root: pulumi.Resource,
): Promise<boolean> | false {
  if (crdState === "native" || (!crdState && (!gates || isMocked()))) return false;
  const decide = async (): Promise<boolean> => {
    const [isRendering] = await Promise.all([rendersToDirectory(provider), known(root.urn)]);
    if (!crdState) return !isRendering && !mayBeTransformed(root);
    if (!isRendering) return true;
    throw new KubeflowError(
      'crdState: "hash" applies CRDs to a cluster, and the provider has `renderYamlToDirectory`.',
      "Remove one of them.",
    );
  };
  return decide();
}

/** A hash must be known in a preview and must not depend on a secret. Only the Kubernetes provider reads its annotations. */
export function canBeHashed(object: Manifest): boolean {
  return (
    isCrd(object) &&
    !Object.keys(object.metadata.annotations ?? {}).some((name) => name.startsWith("pulumi.com/")) &&
    placeholdersIn(JSON.stringify(object)).length === 0
  );
}
