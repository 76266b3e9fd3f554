import type { BuildContext, BuildResult, NamedSecret } from "../../blueprint/spec";
import { isExisting } from "../../config/credentials";
import { KubeflowError } from "../../errors";
import { bareHost, filtered, isAddress, type Manifest } from "../../manifest";
import { lookUp } from "./others";
import type { GatewayConfig } from "./settings";

export type Tls = NonNullable<GatewayConfig["tls"]>;

const CERT_MANAGER = "cert-manager.io";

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

/** The Certificate or the Secret for `host`. `hasModelHosts` says that models also have names of their own below it, which gRPC needs. */
export function certificateOf(
  { issuer, certificate, privateKey }: Tls,
  { host, hasModelHosts }: { host: string; hasModelHosts: boolean },
  metadata: Manifest["metadata"],
  context: BuildContext,
): Pick<BuildResult, "objects" | "mayRead" | "warnings"> {
  if (!issuer) {
    const stringData = { "tls.crt": certificate, "tls.key": privateKey };
    const secret = { apiVersion: "v1", kind: "Secret", metadata, type: "kubernetes.io/tls", stringData };
    return { objects: certificate ? [secret] : [] };
  }
  const { wildcard, kind, name } = issuer;
  const apiVersion = `${CERT_MANAGER}/v1`;
  const wantsWildcard = (wildcard ?? hasModelHosts) && !isAddress(host);
  const reference = {
    apiVersion,
    kind,
    metadata: { name, ...(kind === "Issuer" && { namespace: metadata.namespace }) },
  };
  const lookup = wantsWildcard ? lookUp(reference, context) : undefined;
  const isUnprovable = lookup?.found !== undefined && !signsWildcards(lookup.found);
  const cause = `the ${kind} ${name} has no DNS-01 solver, and HTTP-01 cannot prove a wildcard`;
  if (isUnprovable && wildcard)
    throw new KubeflowError(`gateway.tls.issuer.wildcard: ${cause}.`, "Give it such a solver, or remove the setting.");
  const dnsNames = [host, ...(wantsWildcard && !isUnprovable ? [`*.${filtered(host, "modelDomain")}`] : [])];
  const names = isAddress(host) ? { ipAddresses: [bareHost(host)] } : { dnsNames };
  const spec = { secretName: metadata.name, ...names, issuerRef: { name, kind, group: CERT_MANAGER } };
  const warning = `gateway.tls.issuer: the certificate leaves out the models' own host names, because ${cause}. A model still answers at its \`status.url\`. Set \`wildcard: false\` to accept this.`;
  return {
    objects: [{ apiVersion, kind: "Certificate", metadata, spec }],
    mayRead: lookup?.mayRead,
    warnings: isUnprovable ? [warning] : [],
  };
}

/** An ACME server signs a wildcard only for a DNS-01 challenge. Every other kind of issuer asks for no proof. */
function signsWildcards({ spec }: Manifest): boolean {
  return !spec?.acme || Boolean(spec.acme.solvers?.some(({ dns01 }: { dns01?: object }) => dns01));
}
