import { test } from "vitest";
import { labIn } from "../../rig/world";
import { expectToServe, startWith } from "./preset";

const lab = labIn("presets");

test("npm start -- kserve installs with no failed write and no Istio, and a model predicts", async () =>
  expectToServe(lab, await startWith(lab, "kserve"), ["model"]));
