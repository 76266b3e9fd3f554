import { getVersion } from "@pulumi/kubernetes/utilities";
import * as pulumi from "@pulumi/pulumi";
import { fillAll, type Manifest, type Metadata, mustGet, type V1ServiceStatus } from "../../manifest";
import type { Decision } from "../decide";
import { HASHED_CRD } from "../names";
import { HashedCrd } from "./hashed-crd";
import type { Inputs } from "./inputs";
import type { Providers } from "./providers";

export interface ObjectResource extends pulumi.CustomResource {
  readonly metadata?: pulumi.Output<Metadata | undefined>;
  /** Present only for a Service of the type LoadBalancer. */
  readonly status?: pulumi.Output<V1ServiceStatus | undefined>;
}

/** What it takes to turn a decision into a resource. */
export interface Registering {
  readonly inputs: Inputs;
  readonly providers: Providers;
  /** Each class's resource, by its id. */
  readonly parents: ReadonlyMap<string, pulumi.Resource>;
  /** What a class adds to an object's inputs, by the key of the step. */
  readonly edits: ReadonlyMap<string, (inputs: Manifest) => void>;
  readonly timeoutSeconds: number;
  retry(): pulumi.ErrorHook;
}

export async function register(
  decision: Decision,
  dependsOn: pulumi.Resource[],
  using: Registering,
): Promise<ObjectResource> {
  const { step, object, type, name } = decision;
  const { providers } = using;
  const options: pulumi.CustomResourceOptions = {
    ...decision.options,
    dependsOn,
    parent: mustGet(using.parents, decision.parent),
    provider: providers.named(decision.provider),
    hooks: decision.retries ? { onError: [using.retry()] } : undefined,
  };
  if (type === HASHED_CRD) {
    const [crd, id] = [{ ...object, metadata: fillAll(object.metadata) }, providers.id()];
    return withoutStackTraces(() => new HashedCrd(name, crd, id, options));
  }
  const inputs = await using.inputs.of(decision);
  using.edits.get(step.key)?.(inputs);
  const timeout = `${using.timeoutSeconds}s`;
  const native = {
    ...options,
    customTimeouts: { create: timeout, update: timeout, delete: timeout },
    additionalSecretOutputs: decision.secretOutputs,
    // Without a version, Pulumi would start a second default provider.
    version: getVersion(),
  };
  return withoutStackTraces(() => new KubernetesObject(type, name, inputs, native));
}

/** The provider's typed classes cover only built-in kinds, and its `CustomResource` cannot name the core group. */
class KubernetesObject extends pulumi.CustomResource {}

/**
 * The SDK stores a stack trace with each resource, which every checkpoint writes again, and formats one for each of its
 * promises. V8 formats a trace when it is first read, so an error from a user's transformation still gets its own.
 */
function withoutStackTraces<T>(construct: () => T): T {
  const { prepareStackTrace } = Error;
  Error.prepareStackTrace = () => "";
  try {
    return construct();
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
  }
}
