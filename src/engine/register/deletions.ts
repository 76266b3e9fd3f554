import * as pulumi from "@pulumi/pulumi";
import type { Deletion } from "../decide/protection";
import { known } from "../outputs";

/**
 * Pulumi refuses to delete a protected resource that has left the program, but lets an unprotected one replace it. So an
 * empty component takes the place of each object in `allowDelete`, and Pulumi deletes the object at the end of the run.
 */
export async function registerDeletions(
  deletions: readonly Deletion[],
  rootName: string,
  parent: pulumi.Resource,
): Promise<void> {
  for (const { id, urn } of deletions) {
    const name = `${rootName}/allowDelete/${id.replaceAll("::", ":%3A")}`;
    const resource = new pulumi.ComponentResource(
      "kubeflow:index:Deleted",
      name,
      {},
      { parent, protect: false, aliases: urn ? [urn] : [] },
    );
    await known(resource.urn);
  }
}
