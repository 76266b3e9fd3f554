import { z } from "zod";
import { leaf, object, text, url } from "../../config/fields";
import { oidcSchema } from "../base";

const tokens = object({
  /** The cluster's issuer: see `kubectl get --raw /.well-known/openid-configuration`. @example cluster.issuerUrl */
  issuer: leaf(url),
  /** A public URL of its keys. Without it, they are found from the issuer. @example "https://example.com/keys" */
  jwksUri: leaf(url).optional(),
});
export interface TokenSettings extends z.input<typeof tokens> {}

const domain = text(/^(\*|\.?[a-z0-9.-]+)$/, "a domain, or *");
export const oauth2ProxySchema = object({
  /** Log in with this provider directly, without Dex. It needs `gateway.hostname`. */
  oidc: oidcSchema.optional(),
  /** The email domains that may log in. @default ["*"] @example ["example.com"] */
  emailDomains: z.array(domain).min(1).optional(),
  /** Accept the cluster's service-account tokens at the gateway. */
  serviceAccountTokens: tokens.optional(),
});
export interface OAuth2ProxySettings extends z.input<typeof oauth2ProxySchema> {}
export type OAuth2ProxyConfig = z.output<typeof oauth2ProxySchema>;
