import { ownObjects } from "../../blueprint/blueprint";
import { core, named } from "../../cluster/cluster";
import { idOf } from "../../manifest";
import { admittedAmong, startServer, urlsOf } from "../../verify/calls";
import { Skipped, type VerifyStep } from "../../verify/step";
import { GATE } from "./webhook-gate";

export const webhooks: VerifyStep = {
  name: "webhooks",
  needs: ["profiles"],
  async run(context) {
    const { blueprint, cluster, scratch } = context;
    const roles = ownObjects(blueprint).filter(
      ({ kind, metadata }) => kind === "Role" && metadata.name.endsWith(`-${GATE}`),
    );
    if (roles.length === 0) throw new Skipped("No webhook that reads a team's objects is on.");
    const names = new Map<string, string>();
    for (const { metadata, rules } of roles) {
      const [, name, port] = rules[0].resourceNames[0].split(":");
      const planned = named(core("Service"), name, metadata.namespace);
      const service = await cluster.get(planned);
      if (!service) throw new Error(`The cluster has no ${idOf(planned)}.`);
      // A webhook answers plain HTTP with 400, and its gate does not answer at all.
      names.set(urlsOf(service, [Number(port)])[0], name);
    }
    // That these pods are admitted shows that the API server still gets through.
    const place = { name: scratch.nameFor("webhooks"), namespace: await scratch.other(), hasSidecar: false };
    const [control] = await startServer(context, place, [8080]);
    const open = await admittedAmong(context, { ...place, name: `${place.name}-caller` }, control, [...names.keys()]);
    if (open.length > 0)
      throw new Error(
        `A profile's pod can ask these webhooks about any namespace: ${open.map((url) => names.get(url)).join(", ")}.`,
      );
    return `A profile's pod was turned away by ${[...names.values()].join(", ")}.`;
  },
};
