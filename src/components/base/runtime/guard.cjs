// What the scripts that Node loads before one of upstream's servers have in common.
"use strict";
const http = require("node:http");
const https = require("node:https");
const { text } = require("node:stream/consumers");

/** @typedef {http.IncomingMessage & { url: string }} Request */
/** @typedef {{ status: number, type: string, body: string }} Answer */

class Refusal extends Error {
  /** @param {string} message */
  constructor(message, status = 403) {
    super(message);
    this.status = status;
  }
}

/**
 * Calls another of the platform's servers.
 * @param {https.RequestOptions & { body?: string }} call With a `ca`, it is made over TLS.
 * @param {string} unanswered What the caller is told if that server cannot be reached.
 * @returns {Promise<{ status: number, body: string }>}
 */
async function ask({ body, ...options }, unanswered) {
  try {
    /** @type {http.IncomingMessage} */
    const answer = await new Promise((resolve, reject) => {
      const asking = (options.ca ? https : http).request({ ...options, signal: AbortSignal.timeout(20_000) }, resolve);
      asking.on("error", reject).end(body);
    });
    return { status: answer.statusCode ?? 500, body: await text(answer) };
  } catch {
    throw new Refusal(unanswered, 503);
  }
}

/**
 * Has `judge` see each request before the server does. It may change the request, answer it, or throw a refusal.
 * @param {(request: Request) => Promise<Answer | void>} judge
 * @param {(message: string) => Omit<Answer, "status">} phrase Puts a refusal into the form that the app's page shows.
 */
function guard(judge, phrase = (body) => ({ type: "text/plain", body })) {
  const { emit } = http.Server.prototype;
  /** @type {(this: http.Server, event: string, ...values: any[]) => boolean} */
  http.Server.prototype.emit = function (event, ...values) {
    const pass = () => Reflect.apply(emit, this, [event, ...values]);
    if (event !== "request") return pass();
    const [request, response] = values;
    judge(request)
      .catch(({ status = 400, message }) => ({ status, ...phrase(message) }))
      .then((answer) =>
        answer ? response.writeHead(answer.status, { "content-type": answer.type }).end(answer.body) : pass(),
      );
    return true;
  };
}

module.exports = { ask, guard, Refusal };
