import { inspect } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import { KubeflowError } from "../errors";
import { Redactor } from "../redaction";

/**
 * An input's value, or undefined while it is unknown. `apply` alone cannot tell, since it never calls back for an
 * unknown value. `isSecret` resolves in both cases, and only after any such call.
 */
export async function known<T>(input: pulumi.Input<T>): Promise<{ value: T } | undefined> {
  let result: { value: T } | undefined;
  await pulumi.isSecret(pulumi.output(input).apply((value) => void (result = { value: value as T })));
  return result;
}

/** The error with no credential in it. Pulumi prints one that the user can act on without a stack trace. */
export function forPulumi(error: unknown, redactor = new Redactor()): unknown {
  if (!(error instanceof Error) || pulumi.ResourceError.isInstance(error)) return error;
  const message = redactor.text(error.message);
  if (!(error instanceof KubeflowError)) {
    // Pulumi prints an error's other fields too, such as the API server's whole reply.
    const shown = inspect(error);
    const stack = redactor.text(shown);
    return stack === shown ? error : Object.assign(new Error(message), { stack });
  }
  // Some of the SDK's paths print `stack` whatever the error asks for.
  return Object.assign(new pulumi.ResourceError(message, undefined, true), { stack: message });
}
