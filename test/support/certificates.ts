import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { core } from "./objects";
import { folderOf } from "./run";

/** A new private CA, and a TLS Secret with a certificate that it signed for `hosts`. */
export function privateCa(id, ...hosts) {
  const cwd = folderOf();
  const make = (name, ...args) =>
    execFileSync(
      "openssl",
      [
        ..."req -x509 -newkey rsa:2048 -nodes".split(" "),
        "-subj",
        `/CN=${name}`,
        "-keyout",
        `${name}.key`,
        "-out",
        `${name}.crt`,
        ...args,
      ],
      { cwd, stdio: "ignore" },
    );
  make("ca");
  make(
    "tls",
    "-CA",
    "ca.crt",
    "-CAkey",
    "ca.key",
    "-addext",
    `subjectAltName=${hosts.map((host) => `DNS:${host}`)}`,
    "-addext",
    "basicConstraints=CA:FALSE",
  );
  const read = (file) => readFileSync(join(cwd, file), "utf8");
  const secret = core("Secret", id, { stringData: { "tls.crt": read("tls.crt"), "tls.key": read("tls.key") } });
  return { pem: read("ca.crt"), file: join(cwd, "ca.crt"), secret };
}
