// Answers two routes in place of Katib's web app. Its own answer to a deletion lists every team's experiments, and its list
// of templates fails, naming the team, as soon as one that is not the caller's has any.
"use strict";
const http = require("node:http");
const { guard, Refusal } = require("./guard.cjs");
const { isName, kubernetes, may } = require("./kubernetes.cjs");

/** @type {{ port: number, home: string }} */
const { port, home } = JSON.parse(process.env.SETTINGS ?? "");

/** @type {(user: string, query: URLSearchParams) => Promise<object>} */
async function deleteExperiment(user, query) {
  const [namespace, name] = [query.get("namespace"), query.get("experimentName")];
  if (!isName(namespace) || !isName(name)) throw new Refusal("Give a namespace and an experimentName.", 400);
  if (!(await may(user, { verb: "delete", group: "kubeflow.org", resource: "experiments", namespace, name })))
    throw new Refusal(`${user} may not delete experiments in ${namespace}.`);
  if (!(await kubernetes(`/apis/kubeflow.org/v1beta1/namespaces/${namespace}/experiments/${name}`, "DELETE")))
    throw new Refusal(`${namespace} has no experiment called ${name}.`, 404);
  return [];
}

/** @type {(user: string) => Promise<object>} */
async function listTemplates(user) {
  const { items } = await kubernetes("/api/v1/configmaps?labelSelector=katib.kubeflow.org/component%3Dtrial-templates");
  /** @type {Map<string, object[]>} */
  const byNamespace = new Map();
  for (const { metadata, data = {} } of items) {
    const { namespace, name } = metadata;
    const Templates = Object.keys(data)
      .sort()
      .map((Path) => ({ Path, Yaml: data[Path] }));
    if (Templates.length === 0) continue;
    if (namespace === home || (await may(user, { verb: "get", resource: "configmaps", namespace, name })))
      byNamespace.set(namespace, [...(byNamespace.get(namespace) ?? []), { ConfigMapName: name, Templates }]);
  }
  return { Data: [...byNamespace].map(([ConfigMapNamespace, ConfigMaps]) => ({ ConfigMapNamespace, ConfigMaps })) };
}

/** @type {Record<string, typeof deleteExperiment | undefined>} */
const ROUTES = {
  "DELETE /katib/delete_experiment/": deleteExperiment,
  "GET /katib/fetch_trial_templates/": listTemplates,
};

guard(async ({ method, url, headers }) => {
  const { pathname, searchParams } = new URL(url, "http://katib");
  const [route, user] = [ROUTES[`${method} ${pathname}`], headers["kubeflow-userid"]];
  if (!route) throw new Refusal("There is no such route.", 404);
  if (typeof user !== "string" || !user) throw new Refusal("This request names no user.", 401);
  return { status: 200, type: "application/json", body: JSON.stringify(await route(user, searchParams)) };
});
http.createServer().listen(port, process.env.POD_IP);
process.on("SIGTERM", () => process.exit());
