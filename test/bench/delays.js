// The sandbox's POD_EDITOR for the benchmark and the soak test. An image takes PULL_SECONDS to pull, and a stood-in webhook
// answers up to TLS_SECONDS after its pod is Ready, by a draw from SEED.
const { createHash } = require("node:crypto");
const { slowPulls } = require("./pulls");

const { PULL_SECONDS = 0, TLS_SECONDS = 0, SEED } = process.env;

const drawSeconds = (seed, name, most) =>
  createHash("sha256").update(`${seed} ${name}`).digest().readUInt16BE() % (most + 1);

module.exports = {
  drawSeconds,
  edit: slowPulls(Number(PULL_SECONDS)),
  tlsWaitOf: (name) => `${drawSeconds(SEED, name, Number(TLS_SECONDS))}s`,
};
