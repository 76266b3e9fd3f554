import { asShipped, type Definition } from "../definition";
import { linkModelRegistry } from "./model-registry";

export const dashboard: Definition<"dashboard"> = {
  ...asShipped("dashboard", "gateway", "profiles"),
  build(_, { upstream, site }) {
    const objects = upstream.objectsOf("dashboard");
    if (site.modelRegistry) linkModelRegistry(objects);
    return { objects };
  },
};
