import * as pulumi from "@pulumi/pulumi";
import type { Common } from "../config/common";
import { KubeflowError } from "../errors";
import { rendersToDirectory } from "./observe/access";
import { inputsOfProvider, isMocked, mayBeTransformed } from "./sdk-internals";

/** What kind of run this is. It is settled once, and nothing else in the engine asks Pulumi or the settings for these. */
export interface Mode {
  /** Where objects go. Only with a cluster is there anything to read or to wait for. */
  readonly target: "cluster" | "folder" | "mocks";
  readonly isPreview: boolean;
  /** Whether the library, and not the provider, is in charge of waiting, and the whole preflight runs. */
  readonly gates: boolean;
  /** Whether the library does wait in this run. */
  readonly waits: boolean;
  /** Whether the state holds a hash of each CRD in place of its schema. */
  readonly hashesCrds: boolean;
  /** Whether the provider's settings can be read, so that objects can go through copies of it with further settings. */
  readonly copiesProvider: boolean;
}

/** `root` must have been registered, because only then has the SDK learnt of the transforms that apply to it. */
export async function settleMode(
  { gates, crdState }: Common,
  provider: pulumi.ProviderResource | undefined,
  root: pulumi.Resource,
): Promise<Mode> {
  const toFolder = await rendersToDirectory(provider);
  if (toFolder && crdState === "hash")
    throw new KubeflowError(
      'crdState: "hash" applies CRDs to a cluster, and the provider has `renderYamlToDirectory`.',
      "Remove one of them.",
    );
  const target = isMocked() ? "mocks" : toFolder ? "folder" : "cluster";
  const isPreview = pulumi.runtime.isDryRun();
  return {
    target,
    isPreview,
    gates,
    waits: gates && target === "cluster" && !isPreview && !isSwitchedOn("KUBEFLOW_SKIP_WAITS"),
    hashesCrds: crdState ? crdState === "hash" : gates && target === "cluster" && !(await mayBeTransformed(root)),
    copiesProvider: target !== "mocks" && (!provider || inputsOfProvider(provider) !== undefined),
  };
}

/** Reads a variable of the environment as Pulumi reads its own switches. */
export function isSwitchedOn(variable: string): boolean {
  return /^(1|true)$/i.test(process.env[variable] ?? "");
}
