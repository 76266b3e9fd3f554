import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { readTextFile } from "../config/text-file";
import { KubeflowError } from "../errors";
import { parseImage } from "../manifest";

export interface Login {
  readonly username?: string;
  readonly password?: string;
  /** A refresh token, which the registry's token service takes in place of a password. */
  readonly identitytoken?: string;
}

interface DockerConfig {
  auths?: Record<string, Login & { auth?: string }>;
  credHelpers?: Record<string, string>;
  credsStore?: string;
}

/** Docker keeps Docker Hub's login under this name. */
const DOCKER_HUB = "https://index.docker.io/v1/";

function parse(text: string, where: string): DockerConfig {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    // The parser's message would quote the text.
    throw new KubeflowError(`--digests: ${where} is not JSON.`, "Repair it, or log in again.");
  }
}

function under<T>(entries: Record<string, T> = {}, host: string): T | undefined {
  const hostOf = (key: string): string => parseImage(`${key.replace(/^\w+:\/\//, "").split("/")[0]}/image`).host;
  return Object.entries(entries).find(([key]) => hostOf(key) === host)?.[1];
}

function stored({ auths }: DockerConfig, host: string): Login | undefined {
  const { auth = "", ...login } = under(auths, host) ?? {};
  const [username, ...rest] = Buffer.from(auth, "base64").toString().split(":");
  const found = auth ? { ...login, username, password: rest.join(":") } : login;
  return found.username || found.identitytoken ? found : undefined;
}

function fromHelper(helper: string, host: string): Login | undefined {
  const program = `docker-credential-${helper}`;
  const input = host === "docker.io" ? DOCKER_HUB : host;
  const { status, stdout, error } = spawnSync(program, ["get"], { input, encoding: "utf8" });
  if (status !== 0 && /credentials not found/i.test(stdout)) return undefined;
  if (status !== 0)
    throw new KubeflowError(
      `--digests: ${program} gave no login for ${host}${error ? `: ${error.message}` : ""}.`,
      `Run \`docker login ${host}\`.`,
    );
  const { Username, Secret } = parse(stdout, `the answer of ${program}`) as Record<string, string>;
  return Username === "<token>" ? { identitytoken: Secret } : { username: Username, password: Secret };
}

/** Finds a registry's login as Docker does, and else in the contents of the config's own pull secrets. */
export function loginFinder(pullSecrets: readonly string[]): (host: string) => Login | undefined {
  const file = join(process.env.DOCKER_CONFIG || join(homedir(), ".docker"), "config.json");
  const own = existsSync(file) ? parse(readTextFile(file, "--digests", 10), file) : {};
  const others = pullSecrets.map((text) => parse(text, "a pull secret's dockerConfigJson"));
  return (host) => {
    const helper = under(own.credHelpers, host) ?? own.credsStore;
    return (helper && fromHelper(helper, host)) || [own, ...others].map((each) => stored(each, host)).find(Boolean);
  };
}
