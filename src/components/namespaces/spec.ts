import type { ComponentSpec } from "../../blueprint/spec";
import { isSystemNamespace, type Manifest, unique } from "../../manifest";
import { RESTRICTED } from "../../transform/pod-security";
import { admitProbes, istioIn } from "../istio/provides";
import { type NamespacesConfig, namespacesSchema, type NamespacesSettings } from "./settings";

/**
 * Upstream's namespaces come only with the mesh. Their network policies deny by default and open Trainer's webhooks by
 * a label that Istio's injector adds, so without it the API server could not reach those webhooks.
 */
export const namespaces: ComponentSpec<"Namespaces", NamespacesSettings, NamespacesConfig> = {
  id: "namespaces",
  className: "Namespaces",
  settings: namespacesSchema,
  presets: [],
  overlays: [{ path: /^common\/(kubeflow-namespace|kubeflow-roles|networkpolicies)\// }],
  build({ names, mesh }, { upstream, enabled }) {
    const shipped = mesh ? upstream.objectsOf("namespaces") : [];
    if (istioIn(enabled)?.mode === "ambient") shipped.push(admitProbes());
    const homeOf = ({ kind, metadata }: Manifest): string =>
      kind === "Namespace" ? metadata.name : (metadata.namespace ?? "kubeflow");
    const bare = names
      .filter((name) => !shipped.some(({ kind, metadata }) => kind === "Namespace" && metadata.name === name))
      .map((name) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name, labels: { ...RESTRICTED } } }));
    return { objects: [...shipped.filter((object) => names.includes(homeOf(object))), ...bare] };
  },
  settingsForNamespaces(wanted, unclaimed, { enabled, earlier }) {
    const declared = earlier.filter(({ kind }) => kind === "Namespace").map(({ metadata }) => metadata.name);
    const used = ["kubeflow", "kubeflow-system"].filter((name) =>
      unclaimed.some(({ metadata }) => metadata.namespace === name),
    );
    const names = unique([...wanted, ...used]).filter((name) => !declared.includes(name) && !isSystemNamespace(name));
    return names.length > 0 ? { names, mesh: istioIn(enabled) !== undefined } : undefined;
  },
  facts: { namespaces: ["kubeflow"] },
  conflictAdvice: "To leave a controller's namespace alone, set its `createNamespace` to false.",
};
