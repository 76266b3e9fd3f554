// Kubernetes accepts a quota or a limit under a name that it never counts, so each name is brought to the one that works.
import type { z } from "zod";
import { amounts, problem, type Quantity } from "../../config/fields";
import { suggest } from "../../errors";

type Amounts = z.ZodType<Record<string, string>, Record<string, Quantity>>;

const COMPUTE = ["cpu", "memory", "ephemeral-storage"];
const IN_QUOTA = [
  ...COMPUTE.flatMap((name) => [name, `requests.${name}`, `limits.${name}`]),
  ...["requests.storage", "persistentvolumeclaims", "pods", "configmaps", "secrets", "replicationcontrollers"],
  ...["resourcequotas", "services", "services.loadbalancers", "services.nodeports"],
];

/** `gpu` means what it does in Kueue's settings. */
function deviceOf(name: string): string {
  return name === "gpu" ? "nvidia.com/gpu" : name;
}

function renamed(known: readonly string[], rename: (name: string) => string): Amounts {
  return amounts.transform((given, context) => {
    const result: Record<string, string> = {};
    for (const [typed, amount] of Object.entries(given)) {
      const name = rename(typed);
      if (!known.includes(name) && !/\/|hugepages-/.test(name))
        problem(context, [typed], `limits nothing. ${suggest(typed, [...known, "gpu"])}`);
      if (name in result) problem(context, [typed], `is a second spelling of ${name}. Remove one.`);
      result[name] = amount;
    }
    return result;
  });
}

/** A quota counts a device only under `requests.`. */
export const quota: Amounts = renamed(IN_QUOTA, (typed) => {
  const device = deviceOf(typed.replace(/^(requests|limits)\./, ""));
  return device.includes("/") && !/^count\/|\.k8s\.io\//.test(device) ? `requests.${device}` : typed;
});

export const containerAmounts: Amounts = renamed(COMPUTE, (typed) =>
  deviceOf(typed.replace(/^(requests|limits)\./, "")),
);
