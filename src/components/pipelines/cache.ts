import { findObject, type Manifest, podSpecOf } from "../../manifest";

const CENTURY = `${100 * 365 * 24}h`;

/**
 * The cache server reads its certificate once, and its webhook fails open, so a renewal would stop the cache with no sign.
 * The certificate is its own CA and is trusted by that webhook alone, so it is made to last instead. Its Secret gets a new
 * name, because a pod that restarted before the certificate was issued anew would otherwise keep the old one.
 */
export function keepCacheCertificate(objects: readonly Manifest[]): void {
  const server = findObject(objects, "Deployment", "cache-server");
  for (const { secret } of (server && podSpecOf(server).volumes) ?? []) {
    const certificate = objects.find(
      ({ kind, spec }) => kind === "Certificate" && spec.secretName === secret?.secretName,
    );
    if (!secret || !certificate) continue;
    secret.secretName = `${certificate.metadata.name}-lasting`;
    Object.assign(certificate.spec, { secretName: secret.secretName, duration: CENTURY });
  }
}
