import { getVersion } from "@pulumi/kubernetes/utilities";
import type * as pulumi from "@pulumi/pulumi";
import { coerce, gte } from "semver";
import { providerSettings } from "./access";

export interface CreateSettings {
  version: string;
  enableServerSideApply?: string;
  upsertExistingObjects?: string;
}

/** Why the provider's create would fail on an object that exists, and what to set. Undefined if it takes it over. */
export function upsertAdvice({
  version,
  enableServerSideApply,
  upsertExistingObjects,
}: CreateSettings): string | undefined {
  if (enableServerSideApply === "false")
    return "Remove `enableServerSideApply: false` from the provider: without server-side apply it cannot take over an object.";
  if (!gte(coerce(version)!, "4.29.0") || upsertExistingObjects === "true") return undefined;
  return "From 4.29 the provider refuses an object that exists. Run this one `pulumi up` with PULUMI_K8S_UPSERT_EXISTING_OBJECTS=true.";
}

export async function upsertAdviceFor(provider: pulumi.ProviderResource | undefined): Promise<string | undefined> {
  const [enableServerSideApply, upsert] =
    (await providerSettings(provider, ["enableServerSideApply", "upsertExistingObjects"])) ?? [];
  return upsertAdvice({
    version: getVersion(),
    enableServerSideApply: enableServerSideApply ?? process.env.PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY,
    upsertExistingObjects: upsert ?? process.env.PULUMI_K8S_UPSERT_EXISTING_OBJECTS,
  });
}
