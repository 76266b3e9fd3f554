// Run as a child process, because a component's constructor cannot wait for a promise.
//
//   download-worker.js archive URL FOLDER   unpacks one of GitHub's archives, and prints its commit
//   download-worker.js file URL FILE
import { createWriteStream } from "node:fs";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { extract, type ReadEntry } from "tar";
import { EnvHttpProxyAgent, fetch } from "undici";

async function download(form: string, url: string, target: string): Promise<string> {
  const response = await fetch(url, {
    dispatcher: new EnvHttpProxyAgent({ headersTimeout: 60_000, bodyTimeout: 60_000 }),
  });
  if (!response.ok || !response.body) throw new Error(`HTTP ${response.status}`);
  const body = Readable.fromWeb(response.body);
  if (form === "file") return pipeline(body, createWriteStream(target)).then(() => "");
  let commit = "";
  const filter = (_path: string, stat: object): boolean => {
    const entry = stat as ReadEntry;
    // `git archive` records the commit as the archive's comment.
    commit ||= entry.globalExtended?.comment ?? "";
    return entry.type === "File";
  };
  await pipeline(body, extract({ cwd: target, strip: 1, strict: true, preserveOwner: false, filter }));
  return commit;
}

download(process.argv[2], process.argv[3], process.argv[4]).then(
  (commit) => process.stdout.write(commit, () => process.exit(0)),
  (error: Error & { cause?: Error }) => {
    process.stderr.write(error.cause?.message || error.message, () => process.exit(1));
  },
);
