// Stands in front of Pipelines' API server, in its pod, and makes the checks that the server leaves out.
"use strict";
const http = require("node:http");
const http2 = require("node:http2");
const { SETTINGS } = require("./api-asking.cjs");
const { serveGrpc } = require("./api-grpc.cjs");
const { serveRest } = require("./api-rest.cjs");

const { ports, listenOn } = SETTINGS;
// The sidecar keeps its connections for an hour, and would answer 503 on one that Node has just closed.
const rest = http.createServer({ keepAliveTimeout: 0 }, (request, response) => void serveRest(request, response));
// The report of a large workflow outgrows Node's default of 10 MB.
const grpc = http2.createServer({ maxSessionMemory: 1000 });
grpc.on("stream", (stream, headers) => void serveGrpc(stream, headers));
grpc.listen(ports.grpc.guard, listenOn, () => rest.listen(ports.rest.guard, listenOn, () => console.log("Listening.")));
// A container's first process has no default for this signal. The sidecar has the callers' last requests to hand on.
process.on("SIGTERM", () => setTimeout(() => process.exit(), 5000));
