import type { NamedSecret } from "../../blueprint/spec";
import { isExisting } from "../../config/credentials";
import { bareHost, filtered, isAddress, type Manifest } from "../../manifest";
import type { GatewayConfig } from "./settings";

export type Tls = NonNullable<GatewayConfig["tls"]>;

/** cert-manager starts a pod beside a Certificate to answer an ACME server's challenge. */
export const SOLVER_LABELS = { "acme.cert-manager.io/http01-solver": "true" };
export const SOLVER_PORT = 8089;

/** The Secret with the certificate, if the user provides it. Istio accepts other keys too, but only `existingSecret` names one. */
export function providedSecretOf(tls: Tls, namespace: string): NamedSecret | undefined {
  const { privateKey, secretName } = tls;
  if (isExisting(privateKey)) {
    const { name, key } = privateKey.existingSecret;
    return { namespace, name, keys: [key, "tls.crt"], setting: "gateway.tls.privateKey" };
  }
  return secretName ? { namespace, name: secretName, keys: [], setting: "gateway.tls.secretName" } : undefined;
}

export function certificateOf(
  { issuer, certificate, privateKey }: Tls,
  host: string,
  metadata: Manifest["metadata"],
  hasModelHosts: boolean,
): Manifest[] {
  if (issuer) {
    const dnsNames = [host, ...(hasModelHosts ? [`*.${filtered(host, "modelDomain")}`] : [])];
    const names = isAddress(host) ? { ipAddresses: [bareHost(host)] } : { dnsNames };
    const spec = { secretName: metadata.name, ...names, issuerRef: { ...issuer, group: "cert-manager.io" } };
    return [{ apiVersion: "cert-manager.io/v1", kind: "Certificate", metadata, spec }];
  }
  const stringData = { "tls.crt": certificate, "tls.key": privateKey };
  return certificate ? [{ apiVersion: "v1", kind: "Secret", metadata, type: "kubernetes.io/tls", stringData }] : [];
}
