import { idOf } from "../../manifest/identity";
import type { Manifest } from "../../manifest/manifest";
import { type Check, error, listIds } from "./check";

const ADVICE: Record<string, string> = {
  eks: " On EKS, install the EBS CSI add-on first: a new cluster has no default class.",
};

export const storage: Check = async ({ cluster, blueprint, objects, inventory, resolve }) => {
  const claims = objects.filter(({ kind }) => kind === "PersistentVolumeClaim");
  if (claims.length === 0) return [];
  const live = await cluster.listMetadata({ apiVersion: "storage.k8s.io/v1", kind: "StorageClass" });
  const classes = [...live, ...blueprint.plan.index.ofKind("StorageClass")].map(({ metadata }) => metadata);
  const hasDefault = classes.some(
    ({ annotations }) => annotations?.["storageclass.kubernetes.io/is-default-class"] === "true",
  );
  const names = classes.map(({ name }) => name);
  const findings: Awaited<ReturnType<Check>> = [];
  const [classless, unknown]: Manifest[][] = [[], []];
  for (const claim of claims) {
    const declared: string | undefined = claim.spec.storageClassName;
    const wanted = declared && (await resolve(declared));
    const present = inventory.find(claim) && (await cluster.get(claim));
    if (present && wanted && present.spec.storageClassName !== wanted) {
      const problem = `${idOf(claim)} has the class ${present.spec.storageClassName}. A claim's class cannot change, and a new claim would be empty.`;
      findings.push(
        error(
          problem,
          "Put `storage.className` back. To move, copy the data to a new claim of the same name, and set `adopt: true`.",
        ),
      );
    }
    if (!present && declared === undefined && !hasDefault && !claim.spec.volumeName) classless.push(claim);
    if (!present && wanted && !names.includes(wanted)) unknown.push(claim);
  }
  const choices = `Classes here: ${names.join(", ") || "none"}.${ADVICE[blueprint.common.distribution ?? ""] ?? ""}`;
  if (classless.length > 0)
    findings.push(
      error(
        `The cluster has no default storage class, so ${listIds(classless)} would never bind.`,
        `Mark a class as the default, or set \`storage.className\`. ${choices}`,
        true,
      ),
    );
  if (unknown.length > 0)
    findings.push(
      error(
        `The storage class of ${listIds(unknown)} does not exist.`,
        `Correct \`storage.className\`. ${choices}`,
        true,
      ),
    );
  return findings;
};
