import type { Facts, Pattern } from "../../plan/model";

/** Says that each of `firsts` must be ready before any of `thens` is sent. `plan` shows the reason after the first's name. */
export function before(firsts: Pattern[], thens: Pattern[], reason: string): Facts["orderings"] {
  return firsts.flatMap((first) => thens.map((then) => ({ first, then, reason })));
}

/** A Deployment, and the Service of the same name. */
export function server(name: string): Pattern[] {
  return [`Deployment/${name}`, `Service/${name}`];
}

export function deployments(...names: string[]): Pattern[] {
  return names.map((name): Pattern => `Deployment/${name}`);
}

export const READ_AT_START = "is what it reads through the API as it starts";
