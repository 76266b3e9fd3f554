import { z } from "zod";
import { generated } from "../../config/credentials";
import { leaf, object, text, url, word } from "../../config/fields";
import { groupName, oidcSchema } from "../base";

const tokens = object({
  /** The cluster's issuer: see `kubectl get --raw /.well-known/openid-configuration`. @example cluster.issuerUrl */
  issuer: leaf(url),
  /** A public URL of its keys. Without it, they are found from the issuer. @example "https://example.com/keys" */
  jwksUri: leaf(url).optional(),
  /** A token must be meant for one of these. Without it, the API server's usual ones. @example ["kubeflow"] */
  audiences: z.array(leaf(word)).min(1).optional(),
});
export interface TokenSettings extends z.input<typeof tokens> {}

const domain = text(/^(\*|\.?[A-Za-z0-9.-]+)$/, "a domain, or *");
/** oauth2-proxy decodes it as base64 if that gives the length of an AES key. */
const cookieKey = z
  .string()
  .refine(
    (given) =>
      [Buffer.from(given), Buffer.from(given, "base64url")].some(({ length }) => [16, 24, 32].includes(length)),
    "must be 16, 24 or 32 bytes long, as it is or in URL-safe base64.",
  );
export const oauth2ProxySchema = object({
  /** Log in with this provider directly, without Dex. It needs `gateway.hostname`. */
  oidc: oidcSchema.optional(),
  /** The email domains that may enter. An outside provider needs these or `allowedGroups`. @example ["example.com"] */
  emailDomains: z.array(domain).min(1).optional(),
  /** Only members of these groups may log in or use a token. Service accounts are exempt. @example ["ml-users"] */
  allowedGroups: z.array(groupName).min(1).optional(),
  /** The key of the session cookies. It is generated if left out. Always kept secret. @example { rotation: 1 } */
  cookieSecret: generated(leaf(cookieKey)).optional(),
  /** Accept the cluster's service-account tokens at the gateway. */
  serviceAccountTokens: tokens.optional(),
});
export interface OAuth2ProxySettings extends z.input<typeof oauth2ProxySchema> {}
export type OAuth2ProxyConfig = z.output<typeof oauth2ProxySchema>;
