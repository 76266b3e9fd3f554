import { labIn, startingPoint } from "../../rig/world";
import { PRODUCTION } from "../../support/production";
import { RELEASE } from "../../support/upstream";

export const lab = labIn("life");

const teams = PRODUCTION.components.profiles.profiles.map(({ name, owner }) => ({ name, owner }));

/** The whole platform, with the production example's teams and none of their settings. */
export const platformWith = (components = {}, settings = {}) => ({
  ...RELEASE,
  crdDescriptions: false,
  components: { profiles: { profiles: teams }, ...components },
  ...settings,
});

export const unprotected = (components = {}) => platformWith(components, { protectData: false });

/** It gives the census of the empty cluster. */
export const installed = startingPoint(async () => {
  await lab.from();
  const empty = await lab.census();
  await lab.up(unprotected());
  return empty;
});
