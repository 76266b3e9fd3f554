import { notYet, OK } from "../../cluster/poll";
import type { VerifyStep } from "../../verify/step";
import { appsIn } from "./provides";

export const openApps: VerifyStep = {
  name: "apps",
  needs: ["apps"],
  logsIn: true,
  async run({ blueprint, session, until }) {
    const [browser, apps] = [await session(), appsIn(blueprint.enabled)];
    for (const { name, path } of apps) {
      await until({ what: `${name} to answer` }, async () => {
        const page = await browser.visit(path);
        return page.status === 200 && page.url.pathname.startsWith(path) ? OK : notYet(page.summary);
      });
    }
    return `The gateway served ${apps.map(({ path }) => path).join(", ")} after the login.`;
  },
};
