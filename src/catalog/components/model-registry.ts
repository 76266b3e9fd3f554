import { stableName } from "../../manifest/identity";
import { type Definition, setClaimSize } from "../definition";

export const modelRegistry: Definition<"modelRegistry"> = {
  requires: () => ["gateway"],
  homes: () => ["kubeflow"],
  build({ databaseSize }, { upstream, credentials }) {
    const objects = upstream.objectsOf("modelRegistry");
    // The server's overlays name no namespace, though its routes assume this one.
    for (const { metadata } of objects) metadata.namespace ??= "kubeflow";
    setClaimSize(objects, /^metadata-/, databaseSize);
    for (const secret of objects.filter(({ kind }) => kind === "Secret")) {
      for (const key of Object.keys({ ...secret.data, ...secret.stringData }).filter((each) =>
        each.endsWith("PASSWORD"),
      )) {
        credentials.generate("modelRegistry", `${stableName(secret)}.${key}`, { secret, key });
      }
    }
    return { objects };
  },
};
