import type { Manifest } from "../../manifest/manifest";
import { RESTRICTED } from "../../transform/pod-security";
import type { Definition } from "../definition";

/**
 * Upstream's namespaces come only with the mesh. Their network policies deny by default and open Trainer's webhooks by
 * a label that Istio's injector adds, so without it the API server could not reach those webhooks.
 */
export const namespaces: Definition<"namespaces"> = {
  build({ names, mesh }, { upstream }) {
    const shipped = mesh ? upstream.objectsOf("namespaces") : [];
    const homeOf = ({ kind, metadata }: Manifest): string =>
      kind === "Namespace" ? metadata.name : (metadata.namespace ?? "kubeflow");
    const bare = names
      .filter((name) => !shipped.some(({ kind, metadata }) => kind === "Namespace" && metadata.name === name))
      .map((name) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name, labels: { ...RESTRICTED } } }));
    return { objects: [...shipped.filter((object) => names.includes(homeOf(object))), ...bare] };
  },
};
