import { notYet, OK } from "../../cluster/poll";
import type { VerifyStep } from "../../verify/step";
import { profileOf } from "../profiles/provides";

export const registration: VerifyStep = {
  name: "registration",
  needs: ["dashboard", "profiles"],
  logsIn: true,
  async run({ cluster, scratch, session, until, user }) {
    const browser = await session();
    await until({ what: "the dashboard to look up the user's profiles" }, async () => {
      const page = await browser.send("/api/workgroup/exists");
      return page.json?.hasAuth ? OK : notYet(page.summary);
    });
    const profile = profileOf(`${scratch.name}-registered`, user);
    scratch.note(profile);
    await browser.send("/api/workgroup/create", { json: { namespace: profile.metadata.name } });
    if (await cluster.get(profile)) throw new Error(`${user} made a profile with a name of their choice.`);
    return `${user} could not make a profile with a name of their choice through the dashboard.`;
  },
};
