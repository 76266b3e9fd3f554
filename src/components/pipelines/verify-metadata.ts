import { ownObjects } from "../../blueprint/blueprint";
import { findObject, podSpecOf } from "../../manifest";
import type { Browser } from "../../verify/browser";
import { messageFrom } from "../../verify/calls";
import { Skipped, type VerifyContext, type VerifyStep } from "../../verify/step";
import { programOf } from "../base";
import { METADATA_API, METADATA_SERVER, METADATA_SERVICE } from "./metadata";
import { untilMember } from "./verify-api";

const TYPE = "kubeflow-verify";
/** The ways in which verify_metadata.py tries to reach a context. */
const WAYS = ["id", "name", "list", "change"];

interface Report {
  readonly id: number;
  readonly own: readonly string[];
  readonly other: readonly string[];
}

/** A run's pod has no sidecar and is known by its address. A notebook is known by its identity. */
async function record(
  context: VerifyContext,
  namespace: string,
  hasSidecar: boolean,
  args: readonly string[],
): Promise<Report> {
  const server = findObject(ownObjects(context.blueprint), "Deployment", METADATA_SERVER);
  const image = server && podSpecOf(server).containers.find(({ name }) => name === "guard")?.image;
  if (!image) throw new Skipped("This release has no metadata server that the library guards.");
  const amounts = { cpu: "250m", memory: "256Mi" };
  const script = programOf("pipelines", "verify_metadata.py");
  const container = {
    resources: { requests: amounts, limits: amounts },
    terminationMessagePolicy: "FallbackToLogsOnError",
  };
  const place = {
    name: context.scratch.nameFor("metadata"),
    namespace,
    hasSidecar,
    image,
    runner: ["python3", "-c"],
    container,
  };
  const host = `${METADATA_SERVICE}.${server.metadata.namespace}`;
  const message = await messageFrom(context, place, "to record metadata", script, [host, TYPE, ...args]);
  if (!message.startsWith("{"))
    throw new Error(`A pod of ${namespace} could not record metadata: ${message.trim().split("\n").at(-1)}`);
  const report: Report = JSON.parse(message);
  const failed = WAYS.filter((way) => !report.own.includes(way));
  if (failed.length > 0) throw new Error(`A pod of ${namespace} did not reach its own metadata: ${failed.join(", ")}.`);
  return report;
}

/** Asks as a run's page does. The request is two short strings in one frame of gRPC-web, and so is all ASCII. */
async function isShown(browser: Browser, name: string): Promise<boolean> {
  const field = (tag: string, text: string): string => tag + String.fromCharCode(text.length) + text;
  const text = field("\0\0\0\0", field("\x0a", TYPE) + field("\x12", name));
  const headers = { "content-type": "application/grpc-web+proto" };
  const page = await browser.send(`${METADATA_API}/GetContextByTypeAndName`, { headers, text });
  if (!/grpc-status: ?0\r/.test(page.text)) throw new Error(`The metadata server gave no answer: ${page.summary}`);
  return page.text.includes(name);
}

export const runMetadata: VerifyStep = {
  name: "metadata",
  needs: ["pipelines", "profiles"],
  logsIn: true,
  async run(context) {
    const { scratch, session, user } = context;
    const browser = await session();
    const [own, other] = [await scratch.own(), await scratch.other()];
    const [mine, theirs] = [`${scratch.name}-own`, `${scratch.name}-other`];
    const { id } = await record(context, own, true, [mine]);
    const { other: reached } = await record(context, other, false, [theirs, String(id), mine]);
    if (reached.length > 0) throw new Error(`A pod reached another profile's metadata: ${reached.join(", ")}.`);
    await untilMember(context, browser, own);
    if (!(await isShown(browser, mine))) throw new Error(`${user} was not shown their own profile's metadata.`);
    if (await isShown(browser, theirs)) throw new Error(`${user} was shown another profile's metadata.`);
    return `Two profiles' pods each recorded metadata. ${user} and the other profile's pod reached only their own.`;
  },
};
