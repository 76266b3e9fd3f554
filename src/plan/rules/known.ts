import { stableName } from "../../manifest";
import { preferred, required, type Rule } from "../rule";

/** What manifests do not show, such as a server that exits without its database. */
export const knownOrderings: Rule = (object, index) => {
  const names = [`${object.kind}/*`, ...(index.hasKnownName(object) ? [`${object.kind}/${stableName(object)}`] : [])];
  return index.facts.orderings
    .filter(({ then }) => names.includes(then))
    .flatMap(({ first, reason, acrossNamespaces, isPreferred }) =>
      index
        .matching(first)
        .filter(
          ({ metadata }) => acrossNamespaces || [metadata.namespace, undefined].includes(object.metadata.namespace),
        )
        .map((found) => (isPreferred ? preferred : required)(found, reason)),
    );
};
