import type { V1LabelSelector, V1LabelSelectorRequirement } from "./kubernetes";

export type Labels = Record<string, string>;

/** An absent or empty selector selects everything, as it does in a webhook or a NetworkPolicy. */
export function selects(selector: V1LabelSelector | undefined, labels: Labels = {}): boolean {
  return requirementsOf(selector).every(({ key, operator, values = [] }) => {
    const present = Object.hasOwn(labels, key);
    if (operator === "Exists") return present;
    if (operator === "DoesNotExist") return !present;
    return (present && values.includes(labels[key])) === (operator === "In");
  });
}

/** The fewest labels that a selector selects. */
export function labelsSatisfying(selector: V1LabelSelector | undefined): Labels {
  return Object.fromEntries(
    requirementsOf(selector)
      .filter(({ operator }) => operator === "In" || operator === "Exists")
      .map(({ key, values }) => [key, values?.[0] ?? "probe"]),
  );
}

/** The selector as the `labelSelector` parameter of a list request. */
export function selectorQuery(selector: V1LabelSelector): string {
  return requirementsOf(selector)
    .map(({ key, operator, values = [] }) => {
      if (operator === "Exists") return key;
      return operator === "DoesNotExist" ? `!${key}` : `${key} ${operator.toLowerCase()} (${values.join(",")})`;
    })
    .join(",");
}

function requirementsOf(selector: V1LabelSelector | undefined): V1LabelSelectorRequirement[] {
  const exact = Object.entries(selector?.matchLabels ?? {});
  return [
    ...exact.map(([key, value]): V1LabelSelectorRequirement => ({ key, operator: "In", values: [value] })),
    ...(selector?.matchExpressions ?? []),
  ];
}
