import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import type { KubeConfig } from "@kubernetes/client-node" with { "resolution-mode": "import" };
import { parse } from "yaml";
import { codeOf, KubeflowError } from "../errors";
import type { Loose } from "../manifest";
import { proxyFor } from "./proxy";

/** The Kubernetes provider's own settings of the same names. With no `kubeconfig`, kubectl's defaults apply. */
export interface Address {
  kubeconfig?: string;
  context?: string;
  cluster?: string;
}

/** A parsed kubeconfig, and the folder that its relative paths start from. */
interface Source {
  content: Loose;
  folder: string;
}

const SERVICE_ACCOUNT_TOKEN = "/var/run/secrets/kubernetes.io/serviceaccount/token";
const PATH_FIELDS = ["certificate-authority", "client-certificate", "client-key", "tokenFile"];

/** Chooses the cluster and the user as kubectl and the provider do. The client's own loader merges files differently. */
export async function loadKubeconfig({ kubeconfig, context, cluster }: Address): Promise<KubeConfig> {
  // Loaded late: it takes longer than everything else that `render` does.
  const { KubeConfig } = await import("@kubernetes/client-node/dist/config.js");
  const config = new KubeConfig();
  const sources = kubeconfig ? [readGiven(kubeconfig)] : defaultFiles().map(readFile);
  const name = context || sources.map(({ content }) => content["current-context"]).find(Boolean);
  const chosen = firstEntry(sources, "context", name);
  const server = firstEntry(sources, "cluster", cluster || chosen?.cluster);
  if (server?.server) {
    const { tokenFile, ...user } = firstEntry(sources, "user", chosen?.user) ?? {};
    // The client knows a token file only as an auth provider, which reads it again as it is renewed.
    if (tokenFile) user["auth-provider"] = { name: "tokenFile", config: { tokenFile } };
    const proxy = server["proxy-url"] || proxyFor(server.server);
    // The client speaks plain HTTP, as to `kubectl proxy`, only when it is told not to verify.
    const plain = server.server.startsWith("http:") && { "insecure-skip-tls-verify": true };
    const single = {
      clusters: [{ name: "chosen", cluster: { ...server, ...plain, "proxy-url": proxy } }],
      users: [{ name: "chosen", user }],
      contexts: [{ name: "chosen", context: { cluster: "chosen", user: "chosen" } }],
      "current-context": "chosen",
    };
    config.loadFromString(JSON.stringify(single));
  } else if (!kubeconfig && !name && process.env.KUBERNETES_SERVICE_HOST && existsSync(SERVICE_ACCOUNT_TOKEN)) {
    config.loadFromCluster();
  } else throw unreadable(`It names no cluster${name ? ` for the context ${name}` : ""}.`);
  return config;
}

/** kubectl passes over a file in `KUBECONFIG` that does not exist. */
function defaultFiles(): string[] {
  const listed = process.env.KUBECONFIG
    ? process.env.KUBECONFIG.split(delimiter)
    : [join(homedir(), ".kube", "config")];
  return listed.filter((file) => existsSync(file));
}

function readGiven(kubeconfig: string): Source {
  if (/^\s*\{|\n/.test(kubeconfig)) return { content: parseContent(kubeconfig, "It"), folder: "." };
  const file = kubeconfig.replace(/^~(?=\/)/, homedir());
  if (!existsSync(file)) throw unreadable("There is no such file.");
  return readFile(file);
}

function readFile(file: string): Source {
  let text: string;
  try {
    text = readFileSync(file, "utf8");
  } catch (error) {
    throw unreadable(`${file} cannot be opened (${codeOf(error)}).`);
  }
  return { content: parseContent(text, file), folder: dirname(file) };
}

function parseContent(text: string, subject: string): Loose {
  try {
    const content = parse(text, { logLevel: "error", uniqueKeys: false }) ?? {};
    if (
      typeof content === "object" &&
      ["clusters", "users", "contexts"].every((key) => Array.isArray(content[key] ?? []))
    )
      return content;
  } catch {
    // A parser's message quotes the text, and a kubeconfig holds credentials.
  }
  throw unreadable(`${subject} is not a valid kubeconfig.`);
}

/**
 * Finds an entry by name. As in kubectl, the first file that has one wins, and the entry's relative paths start from
 * that file's folder.
 */
function firstEntry(sources: readonly Source[], type: "cluster" | "user" | "context", name: string | undefined): Loose {
  for (const { content, folder } of sources) {
    const entry = content[`${type}s`]?.find((each: Loose) => name && String(each?.name) === String(name))?.[type];
    if (!entry) continue;
    for (const field of PATH_FIELDS) if (entry[field]) entry[field] = resolve(folder, entry[field]);
    if (/[\\/]/.test(entry.exec?.command ?? "")) entry.exec.command = resolve(folder, entry.exec.command);
    return entry;
  }
  return undefined;
}

function unreadable(cause: string): KubeflowError {
  return new KubeflowError(
    `The cluster's kubeconfig cannot be read, so nothing can be proved about the cluster. ${cause}`,
    "Pass a readable one as `kubeconfig` or to the provider, or set `gates: false` to install without proofs and without checks.",
  );
}
