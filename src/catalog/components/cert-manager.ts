import { contractOf, type Definition } from "../definition";

export const certManager: Definition<"certManager"> = {
  build({ existing }, { upstream }) {
    const objects = upstream.objectsOf("certManager");
    if (!existing) return { objects };
    return { objects: objects.filter(({ kind }) => kind === "ClusterIssuer"), external: contractOf(objects) };
  },
};
