// For `verify`: calls methods of Katib's database manager for one trial, and leaves their gRPC statuses as its pod's message.
"use strict";
const { writeFileSync } = require("node:fs");
const http2 = require("node:http2");

const [address, trial, ...paths] = process.argv.slice(1);

/** @type {(path: string) => Promise<string>} */
function statusOf(path) {
  // Field 1 names the trial. A report also needs a log, which is left empty.
  const fields = path.endsWith("/Check") ? [] : [10, trial.length, ...Buffer.from(trial)];
  if (path.includes("/Report")) fields.push(18, 0);
  return new Promise((resolve) => {
    const session = http2.connect(address).on("error", () => resolve("none"));
    const call = session.request({
      ":method": "POST",
      ":path": path,
      "content-type": "application/grpc",
      te: "trailers",
    });
    for (const event of ["response", "trailers"])
      call.on(event, (headers) => "grpc-status" in headers && resolve(headers["grpc-status"]));
    call.on("error", () => resolve("none")).resume();
    call.end(Buffer.from([0, 0, 0, 0, fields.length, ...fields]));
  });
}

Promise.all(paths.map(statusOf)).then((statuses) => {
  writeFileSync("/dev/termination-log", statuses.join(" "));
  process.exit();
});
