import { notYet, OK } from "../../cluster/poll";
import { Skipped, type VerifyStep } from "../../verify/step";

export const isolation: VerifyStep = {
  name: "isolation",
  needs: ["profiles"],
  logsIn: true,
  async run({ blueprint, scratch, session, until, user }) {
    const apps = blueprint.catalog
      .enabledIn(blueprint.enabled)
      .flatMap(({ id, webApp }) => (webApp?.listPath ? [[id, webApp.listPath, webApp.closedPath] as const] : []));
    if (apps.length === 0) throw new Skipped("No web app that serves profiles is on.");
    const browser = await session();
    const [own, other] = [await scratch.own(), await scratch.other()];
    const unrefused: string[] = [];
    for (const [key, pathIn, closedPath] of apps) {
      // A refusal means something only from an app that serves this user at all.
      await until({ what: `${key} to serve the user's own profile` }, async () => {
        const page = await browser.send(pathIn(own));
        return page.status === 200 ? OK : notYet(page.summary);
      });
      const page = await browser.send(pathIn(other));
      if (![401, 403].includes(page.status)) unrefused.push(`${key}: ${page.summary}`);
      const closed = closedPath && (await browser.send(closedPath));
      if (closed && closed.status !== 403)
        throw new Error(`${key} serves a route that is not listed: ${closed.summary}`);
    }
    if (unrefused.length > 0)
      throw new Error(
        [
          `${user} was not refused in another's profile. Only a cluster administrator should get in.`,
          ...unrefused,
        ].join("\n"),
      );
    return `${user} was served in their own profile and refused in another by ${apps.map(([key]) => key).join(", ")}.`;
  },
};
