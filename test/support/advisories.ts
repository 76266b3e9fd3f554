import { SPECS } from "../../src/components";

export const PROGRAMS = SPECS.flatMap(({ programs = [] }) => programs);

/** The cells of the table in docs/reference/advisories.md. */
export function advisoryRows() {
  return PROGRAMS.flatMap(({ name, advisories }) =>
    advisories.map(({ id, hole, since, fixedIn, onlyWith, guard }) => {
      const where = [since && `From ${since}.`, onlyWith && `Only with ${onlyWith.text}.`];
      const guarded = guard && `${guard.text}${guard.onlyWith ? ` (with ${guard.onlyWith.text})` : ""}`;
      return [
        name,
        id,
        [hole, ...where].filter(Boolean).join(" "),
        fixedIn.join(", ") || "None known",
        guarded ? guarded[0].toUpperCase() + guarded.slice(1) : "",
      ];
    }),
  );
}
