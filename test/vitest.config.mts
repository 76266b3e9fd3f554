import { readdirSync } from "node:fs";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

const MINUTES = 60_000;
const isUnit = process.argv.includes("unit");

/** A world's files run in the order of their names, so that one which spoils a starting point can come last. */
class ByName extends BaseSequencer {
  override async sort(files) {
    return files.toSorted((left, right) => left.moduleId.localeCompare(right.moduleId));
  }
}

export default defineConfig({
  test: {
    root: `${import.meta.dirname}/..`,
    globalSetup: ["test/support/global-setup.ts", ...(isUnit ? [] : ["test/rig/global-setup.ts"])],
    maxWorkers: "100%",
    reporters: isUnit ? ["dot"] : ["verbose"],
    sequence: isUnit || process.argv.some((each) => each.includes("shuffle")) ? {} : { sequencer: ByName },
    projects: [
      {
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["test/cluster/**"],
          testTimeout: 2 * MINUTES,
          hookTimeout: 3 * MINUTES,
        },
      },
      ...readdirSync(`${import.meta.dirname}/cluster`).map((name) => ({
        test: {
          name,
          include: [`test/cluster/${name}/*.test.ts`],
          // A test that runs alone first reaches its starting point.
          testTimeout: 25 * MINUTES,
          hookTimeout: 25 * MINUTES,
          fileParallelism: false,
          isolate: false,
        },
      })),
    ],
  },
});
