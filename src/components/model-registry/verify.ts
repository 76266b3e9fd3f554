import { ownObjects } from "../../blueprint/blueprint";
import { idOf } from "../../manifest";
import { admittedAmong, startServer, urlsOf } from "../../verify/calls";
import type { VerifyStep } from "../../verify/step";
import { mustFind } from "../base";

const PORT = 8080;

export const registryAccess: VerifyStep = {
  name: "model-registry",
  needs: ["modelRegistry", "profiles"],
  async run(context) {
    const { blueprint, cluster, scratch } = context;
    const planned = mustFind(ownObjects(blueprint), "Service", "model-registry-service");
    const service = await cluster.get(planned);
    if (!service) throw new Error(`The cluster has no ${idOf(planned)}.`);
    const place = { name: scratch.nameFor("registry"), namespace: await scratch.other(), hasSidecar: true };
    const [control] = await startServer(context, place, [PORT]);
    const caller = { ...place, name: `${place.name}-caller` };
    if ((await admittedAmong(context, caller, control, urlsOf(service, [PORT]))).length > 0)
      throw new Error("A pod of another profile was served by the model registry.");
    return "A pod of another profile was refused by the model registry.";
  },
};
