// Serves a webhook on pods. patch.cjs exports the function that gives a JSON patch for the spec of one.
"use strict";
const fs = require("node:fs");
const https = require("node:https");
const { json } = require("node:stream/consumers");
const patchFor = require("./patch.cjs");

const { TLS_FOLDER, PORT } = process.env;

async function review(request) {
  const {
    apiVersion,
    kind,
    request: { uid, object },
  } = await json(request);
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
    console.error("Keeping the last certificate:", error.message);
  }
});
server.listen(Number(PORT), process.env.POD_IP, () => console.log("Listening on port", server.address().port));
// The API server may still send pods here while it learns that this one is going.
process.on("SIGTERM", () => setTimeout(() => process.exit(), 5000));
