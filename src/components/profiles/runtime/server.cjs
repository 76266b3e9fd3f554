// Serves a webhook on pods. The file that PROGRAM names exports the function that gives a JSON patch for the spec of one.
"use strict";
const fs = require("node:fs");
const https = require("node:https");
const { json } = require("node:stream/consumers");

const { TLS_FOLDER, PORT, PROGRAM } = process.env;
/** @type {(spec: object) => object[]} */
const patchFor = require(`./${PROGRAM}`);

/** @type {(request: import("node:http").IncomingMessage) => Promise<string>} */
async function review(request) {
  const {
    apiVersion,
    kind,
    request: { uid, object },
  } = /** @type {any} */ (await json(request));
  const patch = Buffer.from(JSON.stringify(patchFor(object.spec))).toString("base64");
  return JSON.stringify({ apiVersion, kind, response: { uid, allowed: true, patchType: "JSONPatch", patch } });
}

// The kubelet replaces both files at once, by the link to their folder.
function certificate() {
  const cert = fs.realpathSync(TLS_FOLDER + "/tls.crt");
  return { cert: fs.readFileSync(cert), key: fs.readFileSync(cert.replace(/crt$/, "key")) };
}

const server = https.createServer(certificate(), (request, response) =>
  review(request).then(
    (answer) => response.writeHead(200, { "content-type": "application/json" }).end(answer),
    () => response.writeHead(400).end("This is not the review of a pod."),
  ),
);
// Each connection gets the present certificate, so a renewal needs no restart.
server.prependListener("connection", () => {
  try {
    server.setSecureContext(certificate());
  } catch (error) {
    console.error("Keeping the last certificate:", String(error));
  }
});
server.listen(Number(PORT), process.env.POD_IP, () =>
  console.log("Listening on port", /** @type {import("node:net").AddressInfo} */ (server.address()).port),
);
// The API server may still send pods here while it learns that this one is going.
process.on("SIGTERM", () => setTimeout(() => process.exit(), 5000));
