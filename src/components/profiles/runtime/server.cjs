// Serves a webhook on pods. The file that PROGRAM names exports the function that gives a JSON patch for the spec of one.
"use strict";
const { patched, serveWebhook } = require("./webhook.cjs");

/** @type {(spec: object) => object[]} */
const patchFor = require(`./${process.env.PROGRAM}`);

serveWebhook(({ object }) => patched(patchFor(object.spec)));
