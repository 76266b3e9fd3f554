import { ownObjects } from "../../blueprint/blueprint";
import type { Request } from "../../cluster/connection";
import { findObject, type Loose } from "../../manifest";
import type { Page } from "../../verify/browser";
import { shellPod } from "../../verify/jobs";
import { Skipped, type VerifyContext, type VerifyStep } from "../../verify/step";
import { namespaceOfRuns, PROFILE_KEY as STORE_KEY } from "./provides";
import { RUNS_POLICY } from "./runner";
import { API, create, untilMember } from "./verify-api";

export const rights: VerifyStep = {
  name: "pipeline-rights",
  needs: ["pipelines"],
  logsIn: true,
  run(context) {
    const { enabled } = context.blueprint;
    const namespace = namespaceOfRuns(enabled);
    if (!namespace && !enabled.profiles) throw new Skipped("components.profiles is off.");
    return namespace ? tryRunner(context, namespace) : tryGuard(context);
  },
};

async function isPublisher({ cluster, user }: VerifyContext): Promise<boolean> {
  const [group, resource] = ["pipelines.kubeflow.org", "pipelines"];
  const body = { spec: { user, resourceAttributes: { namespace: "kubeflow", verb: "create", group, resource } } };
  const path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
  return (await cluster.connection.send(path, { method: "POST", body })).body?.status?.allowed === true;
}

async function tryGuard(context: VerifyContext): Promise<string> {
  const { scratch, session, user } = context;
  const browser = await session();
  const [name, namespace] = [scratch.nameFor("rights", true), await scratch.own()];
  await untilMember(context, browser, namespace);
  await create(context, browser, "pipelines", { name, namespace });
  const withToken = (prefix: string): Promise<Page> => {
    const names = { SortByFieldName: "UUID", KeyFieldName: "UUID", KeyFieldPrefix: "", ModelName: "" };
    const page_token = btoa(JSON.stringify({ ...names, SortByFieldPrefix: prefix }));
    return browser.send(`${API}/pipelines?${new URLSearchParams({ namespace, page_token })}`);
  };
  for (const page of [await withToken(""), await browser.send(`${API}/pipelines/names/${name}?namespace=${namespace}`)])
    if (!page.text.includes(name)) throw new Error(`${user} was not shown a pipeline of their own: ${page.summary}`);

  const expectRefusal = (what: string, page: Page, words: string): void => {
    if (!page.text.includes(words)) throw new Error(`${user} was not refused ${what}: ${page.summary}`);
  };
  expectRefusal("SQL in a page token", await withToken("(SELECT 1), "), "not a page token");
  expectRefusal(
    "a search of every profile",
    await browser.send(`${API}/pipelines/names/${name}`),
    "Give the pipeline's",
  );
  // This is the server's own address, so that an import which works reaches nothing else.
  const pipeline_version = { package_url: { pipeline_url: "http://127.0.0.1:8888/apis/v2beta1/healthz" } };
  const json = { pipeline: { name: `${name}-imported`, namespace }, pipeline_version };
  expectRefusal("an import", await browser.send(`${API}/pipelines/create`, { json }), "imported only from");
  const refused = `${user} was refused SQL in a page token, a search of every profile and an import from inside`;
  if (await isPublisher(context)) return `${refused}. They have the role that shares pipelines.`;
  const page = await browser.send(`${API}/pipelines`, { json: { name } });
  if (page.json?.pipeline_id)
    scratch.removeLater(
      async () => void (await browser.send(`${API}/pipelines/${page.json.pipeline_id}`, { method: "DELETE" })),
    );
  expectRefusal("a shared pipeline", page, "may not add shared");
  return `${refused}, and could share no pipeline.`;
}

/** Argo makes whichever pod a run describes, so each is sent in its name, as a dry run. */
async function tryRunner({ blueprint, cluster, scratch }: VerifyContext, namespace: string): Promise<string> {
  const send = (account: string, path: string, request: Request = {}): Promise<Loose> => {
    const headers = { "impersonate-user": `system:serviceaccount:${namespace}:${account}` };
    return cluster.connection.send(`/api/v1/namespaces/${namespace}/${path}`, { ...request, headers });
  };
  const read = async (secret: string): Promise<number> => (await send("pipeline-runner", `secrets/${secret}`)).status;
  const start = (more: object): Promise<Loose> => {
    const spec = { ...shellPod(blueprint, "main", "true").spec, serviceAccountName: "pipeline-runner", ...more };
    return send("argo", "pods?dryRun=All", { method: "POST", body: { metadata: { name: scratch.name }, spec } });
  };
  const plain = await start({});
  if (plain.status >= 300) throw new Error(`An ordinary pod of a run was refused: ${plain.body?.message}`);
  const hasKey = findObject(ownObjects(blueprint), "Secret", STORE_KEY) !== undefined;
  if (hasKey && (await read(STORE_KEY)) !== 200) throw new Error("A run cannot read its key to the object store.");
  if ((await read("mysql-secret")) !== 403) throw new Error("A run can read the database's password.");
  const attempts = {
    "the API server's account": { serviceAccountName: "ml-pipeline" },
    "the database's Secret": { volumes: [{ name: "tried", secret: { secretName: "mysql-secret" } }] },
  };
  for (const [what, more] of Object.entries(attempts))
    if (!(await start(more)).body?.message?.includes(RUNS_POLICY))
      throw new Error(`A run's pod was not refused ${what}.`);
  return "A run was refused the database's password, and its pod was refused that Secret and another account.";
}
