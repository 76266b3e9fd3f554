export type Labels = Record<string, string>;

interface Requirement {
  key: string;
  operator: "In" | "NotIn" | "Exists" | "DoesNotExist";
  values?: string[];
}

export interface Selector {
  matchLabels?: Labels;
  matchExpressions?: Requirement[];
}

/** An absent or empty selector selects everything, as it does in a webhook or a NetworkPolicy. */
export function selects(selector: Selector | undefined, labels: Labels = {}): boolean {
  return requirementsOf(selector).every(({ key, operator, values = [] }) => {
    const present = Object.hasOwn(labels, key);
    if (operator === "Exists") return present;
    if (operator === "DoesNotExist") return !present;
    return (present && values.includes(labels[key])) === (operator === "In");
  });
}

/** The fewest labels that a selector selects. */
export function labelsSatisfying(selector: Selector | undefined): Labels {
  return Object.fromEntries(
    requirementsOf(selector)
      .filter(({ operator }) => operator === "In" || operator === "Exists")
      .map(({ key, values }) => [key, values?.[0] ?? "probe"]),
  );
}

/** The selector as the `labelSelector` parameter of a list request. */
export function selectorQuery(selector: Selector): string {
  return requirementsOf(selector)
    .map(({ key, operator, values = [] }) => {
      if (operator === "Exists") return key;
      return operator === "DoesNotExist" ? `!${key}` : `${key} ${operator.toLowerCase()} (${values.join(",")})`;
    })
    .join(",");
}

function requirementsOf(selector: Selector | undefined): Requirement[] {
  const exact = Object.entries(selector?.matchLabels ?? {});
  return [
    ...exact.map(([key, value]): Requirement => ({ key, operator: "In", values: [value] })),
    ...(selector?.matchExpressions ?? []),
  ];
}
