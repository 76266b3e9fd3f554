// Serves an admission webhook.
"use strict";
const fs = require("node:fs");
const https = require("node:https");
const { json } = require("node:stream/consumers");

const { TLS_FOLDER, PORT, POD_IP } = process.env;

// The kubelet replaces both files at once, by the link to their folder.
function certificate() {
  const cert = fs.realpathSync(TLS_FOLDER + "/tls.crt");
  return { cert: fs.readFileSync(cert), key: fs.readFileSync(cert.replace(/crt$/, "key")) };
}

/** @param {(request: any) => object | Promise<object>} decide Gives the `response` to a review's `request`. */
function serveWebhook(decide) {
  /** @type {(request: import("node:http").IncomingMessage) => Promise<string>} */
  async function review(message) {
    const { apiVersion, kind, request } = /** @type {any} */ (await json(message));
    return JSON.stringify({ apiVersion, kind, response: { uid: request.uid, ...(await decide(request)) } });
  }

  const server = https.createServer(certificate(), (request, response) =>
    review(request).then(
      (answer) => response.writeHead(200, { "content-type": "application/json" }).end(answer),
      ({ status = 400 }) => response.writeHead(status).end("This review could not be answered."),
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
  server.listen(Number(PORT), POD_IP, () =>
    console.log("Listening on port", /** @type {import("node:net").AddressInfo} */ (server.address()).port),
  );
  // The API server may still send reviews here while it learns that this pod is going.
  process.on("SIGTERM", () => setTimeout(() => process.exit(), 5000));
}

/** @type {(patch: object[]) => object} */
function patched(patch) {
  return { allowed: true, patchType: "JSONPatch", patch: Buffer.from(JSON.stringify(patch)).toString("base64") };
}

module.exports = { patched, serveWebhook };
