import { test } from "vitest";
import { expectOwnMetrics } from "../../support/prometheus";
import { lab, onPlatform } from "./platform";

test("Prometheus collects a metric of each monitored program", async () => {
  await onPlatform();
  console.log(await expectOwnMetrics(lab));
});
