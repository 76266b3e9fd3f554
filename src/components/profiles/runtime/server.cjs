// Serves a webhook on pods. The file that PROGRAM names exports the function that gives a JSON patch for the spec of one.
"use strict";
const { serveWebhook } = require("./webhook.cjs");

/** @type {(spec: object) => object[]} */
const patchFor = require(`./${process.env.PROGRAM}`);

serveWebhook(({ object }) => ({
  allowed: true,
  patchType: "JSONPatch",
  patch: Buffer.from(JSON.stringify(patchFor(object.spec))).toString("base64"),
}));
