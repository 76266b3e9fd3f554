import { setTimeout as pause } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { UNREACHABLE_WEBHOOK } from "../../cluster/probe";
import type { Mode } from "../mode";

const MOST_RETRIES = 8;

/** `errors` holds every failure of one operation, the newest first. A denial is never retried. */
export function shouldRetry(errors: readonly string[]): boolean {
  return errors.length <= MOST_RETRIES && errors.length > 0 && errors.every((error) => UNREACHABLE_WEBHOOK.test(error));
}

/** A webhook that has answered its gate can still miss a request, as when one of its replicas is starting. */
export function retryHook(name: string, { isPreview }: Mode): pulumi.ErrorHook {
  return new pulumi.ErrorHook(`${name}:retry-unreachable-webhook`, async ({ errors }) => {
    if (isPreview || !shouldRetry(errors)) return false;
    // The engine retries at once.
    await pause(Math.min(10_000, 500 * 2 ** errors.length));
    return true;
  });
}
