import * as pulumi from "@pulumi/pulumi";
import { expect, test, vi } from "vitest";
import { Overlay } from "../../src";
import { fakeCluster } from "../support/fake-cluster";
import { underMocks } from "../support/mocks";
import { deployment } from "../support/objects";
import { command, fileOf } from "../support/run";
import { only } from "../support/upstream";

const store = (tag) => [
  deployment("default/own", { containers: [{ name: "a", image: `chrislusf/seaweedfs:${tag}` }] }),
];
const configOf = (tag) => fileOf({ components: only({}), overlays: { own: { objects: store(tag) } } });
const OPEN = "SeaweedFS 4.39 leaves CVE-2026-77611 open.";

test("doctor names an open advisory, and does not fail for it", async () => {
  const { kubeconfig } = await fakeCluster();
  const args = ["doctor", "--json", "--config", configOf("4.39"), "--kubeconfig", fileOf(kubeconfig)];
  const { stdout, status } = await command(args);
  expect(JSON.parse(stdout).findings).toContainEqual({
    severity: "warning",
    check: "advisories",
    problem: OPEN,
    fix: expect.stringContaining("4.44"),
  });
  expect(status).toBe(0);
});

test("diff names what the new side leaves open", async () => {
  expect((await command(["diff", configOf("4.44"), configOf("4.39")])).stdout).toContain(
    `### Open advisories\n\n- ${OPEN}`,
  );
  expect((await command(["diff", configOf("4.39"), configOf("4.44")])).stdout).not.toContain("advisories");
});

test.each([true, false])("a run names it, in a preview or not: %s", async (preview) => {
  const warn = vi.spyOn(pulumi.log, "warn").mockResolvedValue();
  await underMocks(() => new Overlay("own", { objects: store("4.39") }), { preview });
  expect(warn.mock.calls.map(([text]) => text)).toContainEqual(expect.stringContaining(OPEN));
  warn.mockRestore();
});
