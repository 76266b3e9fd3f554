import { idOf, type Manifest } from "../../manifest";
import { type Check, error, type Found, listIds } from "./check";

const HOW_TO_MOVE = "To move, copy the data to a new claim of the same name, and set `adopt: true`.";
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
  const findings: Found[] = [];
  const [classless, unknown]: Manifest[][] = [[], []];
  for (const claim of claims) {
    const declared: string | undefined = claim.spec.storageClassName;
    const wanted = declared && (await resolve(declared));
    const present = inventory.find(claim);
    if (present && wanted && present.spec.storageClassName !== wanted) {
      const problem = `${idOf(claim)} has the class ${present.spec.storageClassName}. A claim's class cannot change, and a new claim would be empty.`;
      findings.push(error(problem, `Put \`storage.className\` back. ${HOW_TO_MOVE}`));
    }
    if (!present && declared === undefined && !hasDefault && !claim.spec.volumeName) classless.push(claim);
    if (!present && wanted && !names.includes(wanted)) unknown.push(claim);
  }
  const choices = `Classes here: ${names.join(", ") || "none"}.${ADVICE[blueprint.common.distribution ?? ""] ?? ""}`;
  const unbound = `The cluster has no default storage class, so ${listIds(classless)} would never bind.`;
  if (classless.length > 0)
    findings.push(error(unbound, `Mark a class as the default, or set \`storage.className\`. ${choices}`, true));
  const misnamed = `The storage class of ${listIds(unknown)} does not exist.`;
  if (unknown.length > 0) findings.push(error(misnamed, `Correct \`storage.className\`. ${choices}`, true));
  return findings;
};
