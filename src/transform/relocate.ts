import { editStrings, isCrd, type Manifest, visitHolders } from "../manifest";

/** Moves objects to another namespace, with every reference to the old one: subjects, webhooks, selectors and DNS. */
export function relocate(objects: readonly Manifest[], from: string, to: string): void {
  if (from === to) return;
  for (const object of objects) {
    const part = isCrd(object) ? [object.metadata, object.spec.conversion] : object;
    editStrings(part, (text, key) => {
      if (key === "namespace" && text === from) return to;
      if (key.startsWith("cert-manager.io/inject-ca-from")) return text.replace(`${from}/`, `${to}/`);
      return text.replaceAll(`.${from}.svc`, `.${to}.svc`).replaceAll(`/namespaces/${from}/`, `/namespaces/${to}/`);
    });
    visitHolders(object.webhooks, (holder) => {
      if (holder.key === "kubernetes.io/metadata.name")
        holder.values = holder.values?.map((each: string) => (each === from ? to : each));
    });
  }
}
