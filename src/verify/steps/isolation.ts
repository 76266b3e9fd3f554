import { notYet, OK } from "../../cluster/poll";
import type { ComponentKey } from "../../config/component-schema";
import { Skipped, type Step } from "../step";

/** How each web app lists what a namespace holds. Each decides for itself who may. */
const LISTS: [ComponentKey, (namespace: string) => string][] = [
  ["katib", (namespace) => `/katib/fetch_experiments/?namespace=${namespace}`],
  ["pipelines", (namespace) => `/pipeline/apis/v2beta1/experiments?namespace=${namespace}`],
  ["notebooks", (namespace) => `/jupyter/api/namespaces/${namespace}/notebooks`],
  ["volumes", (namespace) => `/volumes/api/namespaces/${namespace}/pvcs`],
  ["tensorboards", (namespace) => `/tensorboards/api/namespaces/${namespace}/tensorboards`],
  ["kserve", (namespace) => `/kserve-endpoints/api/namespaces/${namespace}/inferenceservices`],
];

export const isolation: Step = {
  name: "isolation",
  needs: ["profiles"],
  logsIn: true,
  async run({ blueprint, scratch, session, until, user }) {
    const apps = LISTS.filter(([key]) => blueprint.site[key]);
    if (apps.length === 0) throw new Skipped("No web app that serves profiles is on.");
    const browser = await session();
    const [own, other] = [await scratch.own(), await scratch.other()];
    const unrefused: string[] = [];
    for (const [key, pathIn] of apps) {
      // A refusal means something only from an app that serves this user at all.
      await until(`${key} to serve the user's own profile`, async () => {
        const page = await browser.send(pathIn(own));
        return page.status === 200 ? OK : notYet(page.summary);
      });
      const page = await browser.send(pathIn(other));
      if (![401, 403].includes(page.status)) unrefused.push(`${key}: ${page.summary}`);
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
