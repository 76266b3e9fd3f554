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
  const obstacles = obstaclesTo(objects, plan.index, mesh).map(describeObstacle);
  const violations = podSecurityViolations(objects, plan.index).map(describeViolation);
  return [
    ...obstacles.map((each): Fault => ({ check: "reachability", ...each })),
    ...violations.map((each): Fault => ({ check: "podSecurity", ...each })),
  ];
}
