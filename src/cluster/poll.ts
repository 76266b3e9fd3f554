import { setTimeout as pause } from "node:timers/promises";
import { messageOf } from "../errors";
import { ApiError } from "./cluster";

/** The result of one attempt. A `final` failure ends the wait, and a `progressing` one restarts its timeout. */
export type Verdict = { ok: true } | { ok: false; why: string; final?: boolean; progressing?: boolean };

/** Progress restarts the timeout only during this first part of a wait, so that every wait ends. */
const MOST_PROGRESS_MS = 3_600_000;

export const OK: Verdict = { ok: true };

export function notYet(why: string): Verdict {
  return { ok: false, why };
}

export function never(why: string): Verdict {
  return { ok: false, why, final: true };
}

export function progressing(why: string): Verdict {
  return { ok: false, why, progressing: true };
}

export interface Patience {
  readonly seconds: number;
  readonly signal?: AbortSignal;
}

/** One attempt, with a failed request as its verdict. */
export async function look(attempt: () => Promise<Verdict>): Promise<Verdict> {
  try {
    return await attempt();
  } catch (error) {
    const isRefusal = error instanceof ApiError && error.reply.status === 403;
    return (isRefusal ? never : notYet)(messageOf(error));
  }
}

/** Looks until `streak` attempts in a row succeed, a cause is final, or time is up. Returns the last verdict. */
export async function poll(
  attempt: () => Promise<Verdict>,
  { seconds, signal }: Patience,
  streak = 1,
): Promise<Verdict> {
  const began = Date.now();
  for (let passed = 0, excused = 0; ;) {
    signal?.throwIfAborted();
    const verdict = await look(attempt);
    const elapsed = Date.now() - began;
    if (!verdict.ok && verdict.progressing) excused = Math.min(elapsed, MOST_PROGRESS_MS);
    passed = verdict.ok ? passed + 1 : 0;
    if (verdict.ok ? passed >= streak : verdict.final || elapsed - excused >= seconds * 1000) return verdict;
    // Short waits are noticed quickly, and long ones cost the API server little.
    await pause(verdict.ok ? 100 : Math.min(3000, 250 + elapsed / 30));
  }
}
