import { describeViolation, podSecurityViolations } from "../validate/pod-security";
import { describeObstacle, obstaclesTo } from "../validate/reachability";
import { type Blueprint, ownObjects } from "./blueprint";

export interface Fault {
  check: "reachability" | "podSecurity";
  problem: string;
  fix: string;
}

/** What would stop these objects from working on a real cluster, judged after every setting and patch. */
export function faultsOf(blueprint: Blueprint): Fault[] {
  const { plan, mesh } = blueprint;
  const objects = ownObjects(blueprint);
  return [
    ...obstaclesTo(objects, plan.index, mesh).map((each): Fault => ({
      check: "reachability",
      ...describeObstacle(each),
    })),
    ...podSecurityViolations(objects, plan.index).map((each): Fault => ({
      check: "podSecurity",
      ...describeViolation(each),
    })),
  ];
}
