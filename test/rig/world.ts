// What a cluster test imports. The files of a world share one process, and with it these labs.
import { basename, dirname } from "node:path";
import { expect } from "vitest";
import { FakeLab } from "./fake-lab";
import { KubeletLab } from "./kubelet-lab";
import { OwnLab } from "./own-lab";
import { type Point, WorldLab } from "./world-lab";
import { WORLDS } from "./worlds";

const labs = new Map<string, WorldLab>();

/** The lab of a world. Its cluster starts when a test first calls `from`. */
export function labIn(name: string) {
  const folder = basename(dirname(expect.getState().testPath!));
  if (folder !== name)
    throw new Error(`A test of the world ${name} belongs in test/cluster/${name}, not in ${folder}.`);
  const Kind = { fake: FakeLab, kubelet: KubeletLab, own: OwnLab }[WORLDS[name].kind] ?? WorldLab;
  if (!labs.has(name)) labs.set(name, new Kind(name));
  return labs.get(name) as FakeLab & KubeletLab & OwnLab;
}

/** Work that several tests start from. It begins with `lab.from`, and gives what they need to know. */
export const startingPoint = <Value>(reach: Point<Value>) => reach;

/** Names a part of a long test in its failure, and prints how long it took. */
export async function step<Value>(name: string, work: () => Promise<Value> | Value) {
  const began = Date.now();
  try {
    return await work();
  } catch (error: any) {
    error.message = `At "${name}": ${error.message}`;
    throw error;
  } finally {
    process.stdout.write(`   - ${name}: ${Math.round((Date.now() - began) / 1000)} s\n`);
  }
}
