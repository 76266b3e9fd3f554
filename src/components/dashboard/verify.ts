import { notYet, OK } from "../../cluster/poll";
import { Skipped, type VerifyStep } from "../../verify/step";
import { profileOf, profilesIn } from "../profiles/provides";

export const registration: VerifyStep = {
  name: "registration",
  needs: ["dashboard", "profiles"],
  logsIn: true,
  async run({ blueprint, cluster, scratch, session, until, user }) {
    if (profilesIn(blueprint.enabled)?.registration) throw new Skipped("components.profiles.registration is on.");
    const browser = await session();
    await until({ what: "the dashboard to look up the user's profiles" }, async () => {
      const page = await browser.send("/api/workgroup/exists");
      return page.json?.hasAuth ? OK : notYet(page.summary);
    });
    const profile = profileOf(`${scratch.name}-registered`, user);
    scratch.note(profile);
    await browser.send("/api/workgroup/create", { json: { namespace: profile.metadata.name } });
    if (await cluster.get(profile)) throw new Error(`${user} made a profile, though registration is off.`);
    return `${user} could not make a profile through the dashboard.`;
  },
};
