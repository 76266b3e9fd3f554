import type { PodFiles } from "../manifest";
import type { FullPlan } from "../plan/planner";
import { describeViolation, podSecurityViolations, templateViolations } from "./pod-security";
import { describeObstacle, obstaclesTo } from "./reachability";
import { blockedRoutes } from "./routes";
import type { Mesh } from "./sidecar";

export interface Fault {
  check: "reachability" | "podSecurity";
  problem: string;
  fix: string;
}

interface Judged {
  plan: FullPlan;
  mesh: Mesh;
  catalog: { podHints: { files: PodFiles } };
}

/** What would stop these objects from working on a real cluster, judged after every setting and patch. */
export function faultsOf({ plan: { steps, index }, mesh, catalog }: Judged): Fault[] {
  const objects = steps.filter(({ external }) => !external).map(({ object }) => object);
  const obstacles = obstaclesTo(objects, index, mesh).map(describeObstacle);
  const violations = [
    ...podSecurityViolations(objects, index),
    ...templateViolations(objects, index, catalog.podHints.files),
  ].map(describeViolation);
  return [
    ...[...obstacles, ...blockedRoutes(index, mesh)].map((each): Fault => ({ check: "reachability", ...each })),
    ...violations.map((each): Fault => ({ check: "podSecurity", ...each })),
  ];
}
