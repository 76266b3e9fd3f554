import { groupOf, idOf, keyOf } from "../../manifest";
import type { Need, Rule } from "../rule";

/** A webhook denies an object that names another which it cannot see yet. */
export const lookedUpBeforeUse: Rule = (object, index) =>
  (index.facts.lookups ?? [])
    .filter(({ user }) => user.kind === object.kind && groupOf(user) === groupOf(object))
    .flatMap(({ used, uses }) => index.ofKind(used.kind).filter(({ metadata }) => uses(object, metadata)))
    .map((first): Need => {
      const key = `lookup ${keyOf(first)}`;
      const gate = { type: "lookup", key, used: idOf(first), sample: object } as const;
      return { strength: "service", service: key, first: [first], reason: "is what its webhook looks up", gate };
    });
