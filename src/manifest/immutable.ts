import { isDeepStrictEqual } from "node:util";
import { isBuiltIn } from "./kinds";
import type { Loose, Manifest } from "./manifest";
import { placeholdersIn } from "./placeholder";

/** Fields that the API server will not change, and for which the provider deletes an object and creates it again. */
const IMMUTABLE: Record<string, string[]> = {
  Deployment: ["spec.selector"],
  DaemonSet: ["spec.selector"],
  StatefulSet: ["spec.selector", "spec.serviceName", "spec.volumeClaimTemplates", "spec.podManagementPolicy"],
  RoleBinding: ["roleRef"],
  ClusterRoleBinding: ["roleRef"],
  Service: ["spec.clusterIP"],
  PersistentVolumeClaim: ["spec.accessModes", "spec.storageClassName", "spec.volumeName"],
  StorageClass: ["provisioner", "parameters"],
  Job: ["spec.template"],
};

/** The API server adds no defaults to these, so a key that only the live object has is a difference too. */
const EXACT = ["spec.selector", "parameters"];

function immutableFieldsOf(object: Manifest): string[] {
  return (isBuiltIn(object) && IMMUTABLE[object.kind]) || [];
}

function valueAt(object: Loose, path: string): unknown {
  return path.split(".").reduce((holder, key) => holder?.[key], object);
}

/** Whether going from one manifest to the other replaces the object. */
export function isReplacement(before: Manifest, after: Manifest): boolean {
  if (before.metadata.namespace !== after.metadata.namespace) return true;
  return immutableFieldsOf(after).some((path) => !isDeepStrictEqual(valueAt(before, path), valueAt(after, path)));
}

/** The server fills in defaults and leaves out zero values, so only what is declared is compared. */
function agrees(declared: Loose, live: Loose): boolean {
  if (declared === undefined || (typeof declared === "string" && placeholdersIn(declared).length > 0)) return true;
  if (typeof declared !== "object" || declared === null)
    return String(declared) === String(live) || (!declared && live === undefined);
  if (Array.isArray(declared) && declared.length !== (live?.length ?? 0)) return false;
  return Object.keys(declared).every((key) => agrees(declared[key], live?.[key]));
}

/** The first immutable field in which a live object differs from its manifest. */
export function conflictingField(declared: Manifest, live: Manifest | undefined): string | undefined {
  return (
    live &&
    immutableFieldsOf(declared).find((path) => {
      const [wanted, present] = [valueAt(declared, path), valueAt(live, path)];
      const isLate = placeholdersIn(JSON.stringify(wanted ?? "")).length > 0;
      return !agrees(wanted, present) || (EXACT.includes(path) && !isLate && !agrees(present, wanted));
    })
  );
}

/** A claim without its class, which a run never changes. */
export function classless(claim: Manifest): Manifest {
  return { ...claim, spec: { ...claim.spec, storageClassName: undefined } };
}
