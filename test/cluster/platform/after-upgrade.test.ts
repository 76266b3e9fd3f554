import { beforeAll, expect, test } from "vitest";
import { expectCacheKept, expectWorkKept } from "../../support/stored";
import { lab, onPlatform, OTHER_TEAM, TEAM, upgraded } from "./platform";

beforeAll(onPlatform);

test("one run upgrades the last release's platform with no failed write, and replaces or loses nothing", async () =>
  expect(await lab.from(upgraded)).toEqual({ failedWrites: [], replaced: [], lostOrChanged: [], uninjectedPods: [] }));

test("each team finds its own runs, files and metrics, and none of the other's metadata", () =>
  Promise.all([expectWorkKept(lab, TEAM, "user", OTHER_TEAM), expectWorkKept(lab, OTHER_TEAM, "other", TEAM)]));

test("a new run finds an old one in the cache", () => expectCacheKept(lab, OTHER_TEAM));
