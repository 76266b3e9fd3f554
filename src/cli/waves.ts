import type { Step } from "../plan/model";
export function exportWaves(steps: Step[], out: string, o: object): void { void steps; void out; void o; throw new Error("todo"); }
