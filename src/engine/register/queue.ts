import { setTimeout as pause } from "node:timers/promises";

/** Pulumi writes in the order in which it is asked, so an urgent object waits for all that are already with it. */
const MOST_AT_ONCE = 8;
/** A create that takes longer is waiting for something, such as a load balancer, and must not hold the others up. */
const MOST_MS = 10_000;

/** Calls `send` when its turn has come. The highest priority goes first. */
export type Queue = <T>(priority: number, send: () => Promise<T>) => Promise<T>;

export async function makeQueue(): Promise<Queue> {
  const { default: PQueue } = await import("p-queue");
  const queue = new PQueue({ concurrency: MOST_AT_ONCE });
  return (priority, send) =>
    new Promise((resolve, reject) => {
      const turn = (): Promise<unknown> =>
        Promise.race([send().then(resolve, reject), pause(MOST_MS, undefined, { ref: false })]);
      void queue.add(turn, { priority });
    });
}
