import { expect } from "vitest";
import { ALL_WRITES } from "../../rig/audit";
import { labIn } from "../../rig/world";
import { core } from "../../support/objects";
import { only } from "../../support/upstream";

export const lab = labIn("api");

/** A config with no component, and with these objects of the user's own. */
export const stackOf = (objects, settings = {}) => ({
  components: only({}),
  overlays: { own: { objects } },
  ...settings,
});

export const claim = (id) =>
  core("PersistentVolumeClaim", id, {
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
  });

/** Gives the output of a command of Pulumi's that must fail before its first write. With no command, it is `up`. */
export async function refusal(stack?, ...command) {
  if (stack) lab.configure(stack);
  const since = lab.mark();
  const { status, output } = await (command.length > 0 ? lab.pulumi(...command) : lab.tryUp());
  expect(status, output).not.toBe(0);
  expect(since.writes(ALL_WRITES)).toEqual([]);
  return output;
}
