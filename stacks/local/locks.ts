// Makes the shipped locks anew, from the mirror or GitHub.
//
//   npm run locks [-- FOLDER]
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { useMirror } from "./mirror";
import { ROOT, say } from "./shell";
import { needKustomize } from "./tools";

async function main(folder = join(ROOT, "src/releases/locks")): Promise<void> {
  useMirror();
  await needKustomize();
  const locks: Record<string, string> = createRequire(__filename)(
    join(ROOT, "dist/components/kubeflow/lock"),
  ).shippedLocks();
  for (const [name, text] of Object.entries(locks)) {
    writeFileSync(join(folder, `${name}.json`), text);
    say(`Wrote ${join(folder, `${name}.json`)}`);
  }
}

void main(process.argv[2]);
