import { notYet, OK } from "../../cluster/poll";
import { Skipped, type VerifyStep } from "../../verify/step";
import { profileOf, profilesIn } from "../profiles/provides";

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

export const otherTeams: VerifyStep = {
  name: "dashboard",
  needs: ["dashboard", "profiles"],
  logsIn: true,
  async run({ blueprint, scratch, session, until, user }) {
    if (profilesIn(blueprint.enabled)?.admins?.includes(user))
      throw new Skipped(`${user} is in \`admins\`, and so may see every profile.`);
    const browser = await session();
    const [own, other] = [await scratch.own(), await scratch.other()];
    const pathsOf = (namespace: string): string[] => [
      `/api/activities/${namespace}`,
      `/api/workgroup/get-contributors/${namespace}`,
    ];
    for (const path of pathsOf(own)) {
      await until({ what: "the dashboard to serve the user's own profile" }, async () => {
        const page = await browser.send(path);
        return page.status === 200 ? OK : notYet(page.summary);
      });
    }
    for (const path of [...pathsOf(other), "/api/namespaces", "/api/workgroup/get-all-namespaces"]) {
      const page = await browser.send(path);
      if (page.status !== 403) throw new Error(`${user} was not refused what is another team's: ${page.summary}`);
    }
    return `${user} saw the events and members of their own profile, and neither another's nor the list of all profiles.`;
  },
};
