import { defineConfig } from "vitest/config";

const MINUTES = 60_000;
const onCluster = { testTimeout: 12 * MINUTES, hookTimeout: 45 * MINUTES, fileParallelism: false };

export default defineConfig({
  test: {
    root: `${import.meta.dirname}/..`,
    globalSetup: "test/support/global-setup.ts",
    maxWorkers: "100%",
    reporters: process.argv.includes("unit") ? ["dot"] : ["verbose"],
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
      { test: { name: "cluster", include: ["test/cluster/*.test.ts"], ...onCluster } },
      { test: { name: "full", include: ["test/cluster/full/*.test.ts"], ...onCluster } },
    ],
  },
});
