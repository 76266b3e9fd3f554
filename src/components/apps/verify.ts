import { ownSteps } from "../../blueprint/blueprint";
import { core, named } from "../../cluster/cluster";
import { notYet, OK } from "../../cluster/poll";
import { admittedAmong, startServer, urlsOf } from "../../verify/calls";
import type { VerifyContext, VerifyStep } from "../../verify/step";
import { type App, appsIn } from "./provides";

/** Calls each app from a profile's pod. One beside which the user has declared a NetworkPolicy is open by their choice. */
async function openToPods(context: VerifyContext, apps: readonly App[]): Promise<string[]> {
  const { blueprint, cluster, scratch } = context;
  const chosen = ownSteps(blueprint)
    .filter(({ object }) => object.kind === "NetworkPolicy" && blueprint.isAuthored(object))
    .map(({ object }) => object.metadata.namespace);
  const names = new Map<string, string>();
  for (const { name, service, namespace, port } of apps.filter((app) => !chosen.includes(app.namespace))) {
    const live = await cluster.get(named(core("Service"), service, namespace));
    const isHeadless = !live || live.spec.clusterIP === "None";
    names.set(isHeadless ? `http://${service}.${namespace}.svc:${port}/` : urlsOf(live, [port])[0], name);
  }
  if (names.size === 0) return [];
  const place = { name: scratch.nameFor("apps"), namespace: await scratch.other(), hasSidecar: false };
  const [control] = await startServer(context, place, [8080]);
  const admitted = await admittedAmong(context, { ...place, name: `${place.name}-caller` }, control, [...names.keys()]);
  return admitted.flatMap((url) => names.get(url) ?? []);
}

export const openApps: VerifyStep = {
  name: "apps",
  needs: ["apps"],
  logsIn: true,
  async run(context) {
    const { blueprint, session, until } = context;
    const [browser, apps] = [await session(), appsIn(blueprint.enabled)];
    for (const { name, path } of apps) {
      await until({ what: `${name} to answer` }, async () => {
        const page = await browser.visit(path);
        return page.status === 200 && page.url.pathname.startsWith(path) ? OK : notYet(page.summary);
      });
    }
    const open = await openToPods(context, apps);
    if (open.length > 0)
      throw new Error(
        `A pod reached ${open.join(", ")} without the login, and could claim to be any user. Remove the other NetworkPolicies that select the app's pods, such as its Helm chart's.`,
      );
    return `The gateway served ${apps.map(({ path }) => path).join(", ")} after the login.`;
  },
};
