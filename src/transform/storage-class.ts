import { isCrd, type Loose, type Manifest, visitHolders } from "../manifest";

/** Gives the class to each claim, and each template of one, that names none. */
export function applyStorageClass(objects: readonly Manifest[], className: string | undefined): void {
  if (!className) return;
  for (const claim of objects.flatMap(claimsIn)) (claim.spec ??= {}).storageClassName ??= className;
}

function claimsIn(object: Manifest): Loose[] {
  if (object.kind === "PersistentVolumeClaim") return [object];
  // The volumes of a Pod or a Job cannot change, so a class would replace one that exists.
  if (isCrd(object) || ["Pod", "Job"].includes(object.kind)) return [];
  const claims: Loose[] = [];
  visitHolders(object.spec, ({ ephemeral, volumeClaimTemplates, volumeClaimPolicies }) => {
    if (ephemeral?.volumeClaimTemplate) claims.push(ephemeral.volumeClaimTemplate);
    if (Array.isArray(volumeClaimTemplates)) claims.push(...volumeClaimTemplates);
    if (Array.isArray(volumeClaimPolicies))
      claims.push(...volumeClaimPolicies.flatMap(({ templates = [] }) => templates));
  });
  return claims;
}
