import * as pulumi from "@pulumi/pulumi";
import { KubeflowError } from "../errors";

/**
 * An input's value, or undefined while it is unknown. `apply` alone cannot tell, since it never calls back for an
 * unknown value. `isSecret` resolves in both cases, and only after any such call.
 */
export async function known<T>(input: pulumi.Input<T>): Promise<{ value: T } | undefined> {
  let result: { value: T } | undefined;
  await pulumi.isSecret(pulumi.output(input).apply((value) => void (result = { value: value as T })));
  return result;
}

/** Pulumi prints this kind of error without a stack trace. */
export function forPulumi(error: unknown, redact = (text: string): string => text): unknown {
  if (!(error instanceof KubeflowError)) return error;
  const message = redact(error.message);
  // Some of the SDK's paths print `stack` whatever the error asks for.
  return Object.assign(new pulumi.ResourceError(message, undefined, true), { stack: message });
}
