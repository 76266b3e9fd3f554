// Installs the whole platform several times in a row, each time on a new sandbox with new random webhook delays.
//
//   npm run soak [-- --runs 5 --seed TEXT]
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { parseArgs } from "node:util";
import setUp from "../support/global-setup";
import { CONTROLLERS, Lab } from "../rig/lab";
import { drawSeconds } from "./delays";

const MOST_SECONDS = 30;
const REAL_WEBHOOKS = [
  ["cert-manager", "cert-manager-webhook", 10250],
  ["kubeflow-system", "kubeflow-trainer-controller-manager", 9443],
] as const;

async function install(release, seed) {
  const env = { POD_EDITOR: join(__dirname, "delays.js"), TLS_SECONDS: String(MOST_SECONDS), SEED: seed };
  const lab = await Lab.start(CONTROLLERS.platform, { env });
  try {
    const delay = (name) => drawSeconds(seed, name, MOST_SECONDS);
    for (const [namespace, name, port] of REAL_WEBHOOKS) {
      // If the install fails, the sandbox goes while this still waits, and that failure is the one to show.
      (await lab.refuseUntilAfterReady(namespace, name, port, delay(name))).lifted.catch(() => undefined);
    }
    const { seconds } = await lab.up(release);
    const [failed, uninjected] = [lab.failedWrites(), await lab.uninjectedPods()];
    console.log(
      `seed ${seed}: ${seconds.toFixed(0)} s, ${failed.length} of ${lab.writes().length} writes failed, ${uninjected.length} pods not injected`,
    );
    if (failed.length + uninjected.length > 0) throw new Error([...failed, ...uninjected].join("\n"));
  } finally {
    lab.stop();
  }
}

async function main() {
  const { values } = parseArgs({
    options: {
      runs: { type: "string", default: "5" },
      seed: { type: "string", default: randomBytes(3).toString("hex") },
    },
  });
  const cleanUp = await setUp();
  try {
    const { RELEASE } = require("../support/upstream");
    for (let run = 1; run <= Number(values.runs); run++) await install(RELEASE, `${values.seed}-${run}`);
    console.log(`${values.runs} installs in a row had no failed write.`);
  } finally {
    cleanUp();
  }
}

void main();
