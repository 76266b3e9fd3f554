import { expect, test } from "vitest";

const { rewritePod } = require("../../stacks/local/sandbox/programs");
const { images } = require("../rig/images");

test.each([
  ["ghcr.io/letsencrypt/pebble", undefined, "/sandbox/bin/stand-in"],
  ["ghcr.io/letsencrypt/pebble", images, "/sandbox/bin/pebble"],
  ["ghcr.io/dexidp/dex:v2.45.0", images, "/sandbox/bin/dex"],
])("the rig's images add to the sandbox's own: %s, case %#", (image, moreImages, program) => {
  const { containers } = rewritePod({ containers: [{ image }] }, { programs: ["pebble", "dex"], moreImages });
  expect(containers[0].command).toEqual([program]);
});
