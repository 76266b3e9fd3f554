import { join } from "node:path";
import { folderOf } from "./run";

/** Where the port forward leads by which people reach a platform that has no host name. */
export const FORWARDED = "http://localhost:8080";

/** A browser with cookies of its own. It finds each of `services` by its host name, and every other host at the gateway. */
export async function curlIn(lab, services = {}, firstOptions: string[] = []) {
  const jar = join(folderOf(), "cookies");
  const options = [
    ...firstOptions,
    "--silent",
    "--max-time",
    "30",
    "--insecure",
    "--noproxy",
    "*",
    "--cookie",
    jar,
    "--cookie-jar",
    jar,
  ];
  for (const [host, id] of Object.entries({ ...services, "": "istio-ingressgateway -n istio-system" })) {
    const { clusterIP } = (await lab.get(`service ${id}`)).spec;
    if (!host) options.push("--connect-to", `${new URL(FORWARDED).host}:${clusterIP}:80`);
    options.push("--connect-to", `${host}::${clusterIP}:`);
  }
  const send = async (url, ...args) => {
    const written = ["--write-out", "\n%{http_code} %{url_effective}"];
    const { stdout } = await lab.inside(["curl", ...options, ...written, ...args, url]);
    const [, text, status, last] = /^([^]*)\n(\d+) (.*)$/.exec(stdout)!;
    return { text, status: Number(status), url: last };
  };
  return { send, jar };
}

/** Where `url` sends the browser that `send` belongs to. */
export async function redirectOf(send, url) {
  const location = /^location: (\S+)/im.exec((await send(url, "--head")).text)?.[1];
  return location && new URL(location, url).href;
}

export const email = (name) => `${name}@example.com`;
export const staticUsers = (...names) => names.map((name) => ({ email: email(name), password: name }));

/** Logs in as one of `staticUsers`, and returns the function that requests a path as that user. */
export async function loggedIn(lab, origin, name, services = {}) {
  const { send, jar } = await curlIn(lab, services);
  const form = await send(`${origin}/oauth2/start`, "--location");
  await send(form.url, "--location", "--data", `login=${email(name)}&password=${name}`);
  return Object.assign((path, ...args) => send(origin + path, ...args), { jar });
}
