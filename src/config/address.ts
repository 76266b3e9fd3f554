import { DNS_NAME, isAddress, isPlaceholder } from "../manifest";
import { anyText, problem } from "./fields";

export interface TypedAddress {
  scheme?: string;
  /** In lower case and ASCII, with no closing dot. An IPv6 address is in brackets. */
  host: string;
  port?: number;
}

/** Reads a host, a host and port, or a URL with no path. Undefined for anything else. */
export function parseAddress(text: string): TypedAddress | undefined {
  if (isPlaceholder(text)) return { host: text };
  const bracketed = isAddress(text) && /^[^[].*:/.test(text) ? `[${text}]` : text.trim();
  const [, scheme, name, port] =
    /^(?:(https?):\/\/)?([^\s/:@?#[\]\\]+|\[[\da-f:.]+\])(?::(\d+))?\/?$/i.exec(bracketed) ?? [];
  const host = name && URL.parse(`http://${name}`)?.hostname.replace(/\.$/, "");
  if (!host || !(DNS_NAME.test(host) || isAddress(host)) || Number(port) < 1 || Number(port) > 65535) return undefined;
  return { scheme: scheme?.toLowerCase(), host, port: port ? Number(port) : undefined };
}

/** The address is returned in one spelling, so that an Output's value can be put into manifests as it is. */
export const address = anyText.transform((text, context) => {
  const parsed = parseAddress(text);
  if (parsed)
    return `${parsed.scheme ? `${parsed.scheme}://` : ""}${parsed.host}${parsed.port ? `:${parsed.port}` : ""}`;
  problem(
    context,
    [],
    "must be one DNS name or IP address, with an optional scheme and port, and no path or wildcard.",
  );
  return text;
});

/** Whether an address has a scheme or a port. They decide which objects exist, so an Output may have neither. */
export function hasSchemeOrPort(text: string): boolean {
  const parsed = parseAddress(text);
  return parsed?.scheme !== undefined || parsed?.port !== undefined;
}
