import { readFileSync } from "node:fs";
import { hashSync } from "bcryptjs";
import { expect } from "vitest";
import { curlIn } from "./curl";
import { core, deployment, namespace, service } from "./objects";

export const PLATFORM = "https://ml.example.com";
export const PROVIDER = "https://idp.idp.svc";
export const LOGIN = `${PLATFORM}/oauth2/start?rd=%2Foauth2%2Fuserinfo`;

/** A second Dex, as the company's provider. Of all its users' emails, it says that only `verified`'s is verified. */
export function provider(ca) {
  const user = (name, group) => ({
    email: `${name}@corp.example`,
    emailVerified: false,
    hash: hashSync(name, 10),
    username: name,
    preferredUsername: `${name}@upn.example`,
    userID: name,
    groups: [group],
  });
  const config = {
    issuer: PROVIDER,
    // With its storage in memory, this Dex hangs when it is asked to renew a token.
    storage: { type: "etcd", config: { endpoints: ["http://127.0.0.1:2379"] } },
    web: { https: "0.0.0.0:8443", tlsCert: "/tls/tls.crt", tlsKey: "/tls/tls.key" },
    oauth2: { skipApprovalScreen: true, passwordConnector: "local" },
    enablePasswordDB: true,
    staticPasswords: [
      user("member", "ml"),
      user("outsider", "sales"),
      { ...user("guest", "ml"), preferredUsername: "guest@elsewhere.example" },
      { ...user("verified", "ml"), emailVerified: true },
    ],
    staticClients: [
      {
        id: "kubeflow",
        name: "a",
        secret: "shared",
        redirectURIs: [`${PLATFORM}/dex/callback`, `${PLATFORM}/oauth2/callback`],
      },
    ],
  };
  const volumeMounts = [
    { name: "tls", mountPath: "/tls" },
    { name: "config", mountPath: "/config" },
  ];
  const containers = [
    { name: "dex", image: "ghcr.io/dexidp/dex:v2", command: ["dex", "serve", "/config/a.json"], volumeMounts },
  ];
  const etcd = { name: "etcd", image: "etcd", args: ["--data-dir=/tmp/etcd"], restartPolicy: "Always" };
  const volumes = [
    { name: "tls", secret: { secretName: "tls" } },
    { name: "config", configMap: { name: "config" } },
  ];
  const front = service("idp/idp");
  front.spec.ports = [{ name: "tls", port: 443, targetPort: 8443 }];
  return [
    namespace("idp"),
    ca.secret,
    core("ConfigMap", "idp/config", { data: { "a.json": JSON.stringify(config) } }),
    front,
    deployment("idp/idp", { initContainers: [etcd], containers, volumes }),
  ];
}

/** A browser of its own, which finds the gateway and the provider at their Services' addresses. */
export async function browserIn(lab) {
  const { send, jar } = await curlIn(lab, { "idp.idp.svc": "idp -n idp" });
  const logIn = async (name, start = LOGIN) => {
    const form = await send(start, "--location");
    expect(form.url, form.text).toContain(PROVIDER);
    return send(form.url, "--location", "--data", `login=${name}@corp.example&password=${name}`);
  };
  const tokenOf = async (name) => {
    const grant = `grant_type=password&scope=openid+email+profile+groups&username=${name}@corp.example&password=${name}`;
    return JSON.parse((await send(`${PROVIDER}/token`, "--user", "kubeflow:shared", "--data", grant)).text).id_token;
  };
  const session = () => /oauth2_proxy_kubeflow\t(.+)/.exec(readFileSync(jar, "utf8"))![1];
  return { send, logIn, tokenOf, session };
}
