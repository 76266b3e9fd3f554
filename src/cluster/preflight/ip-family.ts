import { core, named } from "../cluster";
import { type Check, error } from "./check";

/** A Service gets the family of the API server's own unless it asks for another, and upstream's do not ask. */
export const ipFamily: Check<"cluster" | "blueprint"> = async ({ cluster, blueprint: { catalog, results } }) => {
  const limited = catalog.specs.filter(({ id, preflight }) => preflight?.ipv4Only && results.get(id)?.objects.length);
  if (limited.length === 0) return [];
  const service = await cluster.get(named(core("Service"), "kubernetes", "default"));
  if (service?.spec?.ipFamilies?.[0] !== "IPv6") return [];
  return limited.map(({ id, preflight }) =>
    error(
      `components.${id}: this cluster's Services are IPv6, and ${preflight?.ipv4Only} can listen only on IPv4.`,
      "Set it to false, or use a cluster whose first family is IPv4.",
    ),
  );
};
