import { z } from "zod";
import { leaf, type Named, object, text } from "./fields";

const proxyFields = object({
  /** The proxy, for both HTTP and HTTPS. It may have no user name or password. @example "http://proxy.example.com:3128" */
  url: leaf(
    text(
      /^https?:\/\/([\w.-]+|\[[\da-f:]+\])(:\d+)?\/?$/i,
      "a scheme, a host and a port, with no path or password",
    ).refine(
      (url) => Number(/:(\d+)\/?$/.exec(url)?.[1] ?? 80) <= 65535 && !/:0+\/?$/.test(url),
      "must have a port from 1 to 65535.",
    ),
  ),
  /** Domains and address ranges to reach directly, besides the cluster's own and private ones. @example [".corp.example.com"] */
  noProxy: z
    .array(leaf(text(/^(\*\.)?[\w.:-]+(\/\d+)?$/, "one host, domain or address range, with no scheme or comma")))
    .optional(),
});
export interface ProxyArgs extends z.input<typeof proxyFields> {}
export type Proxy = z.output<typeof proxyFields>;
export const proxySchema: Named<typeof proxyFields, ProxyArgs> = proxyFields;
