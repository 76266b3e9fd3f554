import { BlockList, isIP } from "node:net";

/**
 * The proxy that kubectl and the provider would use for a URL. They follow Go's rules, which Node's libraries do not:
 * `NO_PROXY` may hold address blocks, and this machine is never reached through a proxy.
 */
export function proxyFor(address: string, env: NodeJS.ProcessEnv = process.env): string | undefined {
  const setting = (name: string): string => env[name] || env[name.toLowerCase()] || "";
  const { protocol, hostname, port } = new URL(address);
  const isSecure = protocol === "https:";
  const proxy = setting(isSecure ? "HTTPS_PROXY" : "HTTP_PROXY");
  const host = hostname.replace(/^\[|\]$/g, "");
  const exemptions = ["127.0.0.0/8", "::1", ...setting("NO_PROXY").toLowerCase().split(",")];
  const isExempt = exemptions.some((entry) => exempts(entry.trim(), host, port || (isSecure ? "443" : "80")));
  if (!proxy || isExempt || host === "localhost") return undefined;
  return proxy.includes("://") ? proxy : `http://${proxy}`;
}

function exempts(entry: string, host: string, port: string): boolean {
  if (entry === "*") return true;
  const [network, bits] = entry.split("/");
  if (isIP(network)) {
    const [family, length] = isIP(network) === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
    const block = new BlockList();
    if (Number(bits ?? length) <= length) block.addSubnet(network, Number(bits ?? length), family);
    return block.check(host, family);
  }
  const [, name, onlyPort = port] = /^\[?(.*?)\]?(?::(\d+))?$/.exec(entry.replace(/^\*\./, ".")) ?? [];
  return (
    Boolean(name) && onlyPort === port && (name.startsWith(".") ? host : `.${host}`).endsWith(name.replace(/^\.?/, "."))
  );
}
