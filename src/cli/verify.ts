import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { type Blueprint, ownObjects } from "../blueprint/blueprint";
import { STEPS } from "../components";
import { publicAddressOf } from "../components/gateway/provides";
import { frontendOf } from "../components/kubeflow/frontend";
import { KubeflowError, suggest } from "../errors";
import { groupBy, idOf, type Manifest } from "../manifest";
import { pullSecretNames } from "../transform/pull-secrets";
import { identityOf } from "../verify/identity";
import type { Report } from "../verify/run";
import type { VerifyStep } from "../verify/step";
import {
  CLUSTER_FLAGS,
  CONFIG,
  JSON_FLAG,
  load,
  note,
  printExactly,
  refuseEncrypted,
  table,
  UsageError,
  withCluster,
} from "./command";
import type { Command } from "./command";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export const verify: Command = {
  usage:
    "[--config FILE] [--only STEP,...] [--url URL] [--user EMAIL] [--profile NAME] [--timeout SECONDS] [--kubeconfig FILE] [--context NAME] [--json]",
  summary: "Log in and do a user's jobs on the live platform. Exits 1 if a step fails or none ran.",
  options: {
    ...CONFIG,
    ...JSON_FLAG,
    ...CLUSTER_FLAGS,
    only: { type: "string", multiple: true },
    url: { type: "string" },
    user: { type: "string" },
    profile: { type: "string" },
    timeout: { type: "string" },
  },
  async run(flags) {
    // Loaded late, so that the other commands do not pay for an HTTP client.
    const { verify } = await import("../verify/run.js");
    const steps = chooseSteps(flags.only as string[] | undefined);
    const url = flags.url === undefined ? undefined : parseUrl(String(flags.url));
    if (flags.timeout !== undefined && !/^[1-9]\d*$/.test(String(flags.timeout)))
      throw new UsageError("--timeout: must be a whole number of seconds, such as 300.");
    const loaded = load(flags.config);
    const { blueprint } = loaded;
    refuseEncrypted(settingsInUse(blueprint));
    const frontend = frontendOf(blueprint);
    const profile = flags.profile === undefined ? undefined : declaredProfile(blueprint, String(flags.profile));

    const report = await withCluster(loaded, flags, async (cluster) => {
      await cluster.read("/version");
      if (profile && !(await cluster.get(profile)))
        throw new KubeflowError(`--profile: the cluster has no ${idOf(profile)}.`, "Run `pulumi up` first.");
      const identity = await identityOf(frontend, {
        user: flags.user as string | undefined,
        token: process.env.KUBEFLOW_TOKEN?.trim(),
        password: async (user) =>
          process.env.KUBEFLOW_PASSWORD || (steps.some(({ logsIn }) => logsIn) ? askPassword(user) : undefined),
      });
      const interrupt = new AbortController();
      const stop = (): void => {
        note("Interrupted. Removing what the run made.");
        interrupt.abort();
      };
      for (const signal of SIGNALS) process.on(signal, stop);
      const patience = { seconds: Number(flags.timeout ?? blueprint.common.timeoutSeconds), signal: interrupt.signal };
      const run = { blueprint, cluster, frontend, identity, url, patience, progress: note };
      return verify(steps, { ...run, profile: profile?.metadata.name });
    });
    printExactly(flags.json ? report : describe(report));
    return report.ok ? 0 : 1;
  },
};

function chooseSteps(only: string[] | undefined): readonly VerifyStep[] {
  if (!only) return STEPS;
  const names = STEPS.map(({ name }) => name);
  const wanted = only.flatMap((list) => list.split(",")).map((name) => name.trim());
  const unknown = wanted.find((name) => !names.includes(name));
  if (unknown !== undefined) throw new UsageError(`--only: there is no step "${unknown}". ${suggest(unknown, names)}`);
  return STEPS.filter(({ name }) => wanted.includes(name));
}

function declaredProfile(blueprint: Blueprint, name: string): Manifest {
  const profiles = ownObjects(blueprint).filter((object) => blueprint.catalog.makesNamespace(object));
  const names = profiles.map(({ metadata }) => metadata.name);
  if (names.includes(name)) return profiles[names.indexOf(name)];
  throw new UsageError(`--profile: this config declares no profile "${name}". ${suggest(name, names)}`);
}

/** The message does not repeat the text, which may hold a password. */
function parseUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url;
  throw new UsageError("--url: must be the gateway's scheme, host and port alone, such as https://ml.example.com.");
}

function settingsInUse({ enabled, mesh, common: { images, clusterDomain } }: Blueprint): unknown[] {
  const { host } = publicAddressOf(enabled);
  return [host, enabled.notebooks, images?.registry, images?.overrides, pullSecretNames(images), clusterDomain, mesh];
}

async function askPassword(user: string): Promise<string | undefined> {
  if (!process.stdin.isTTY) return undefined;
  // The terminal's own echo is off while readline reads, and readline's echo goes nowhere.
  const output = new Writable({ write: (_chunk, _encoding, done) => done() });
  const reader = createInterface({ input: process.stdin, output, terminal: true });
  process.stderr.write(`Password of ${user} (none skips the steps that log in): `);
  try {
    return await reader.question("");
  } catch {
    throw new KubeflowError("Interrupted.");
  } finally {
    reader.close();
    process.stderr.write("\n");
  }
}

function describe({ steps, leftovers }: Report): string {
  const ran = steps.filter(({ status }) => status !== "skipped");
  const rows = ran.flatMap(({ name, status, detail }) =>
    detail
      .split("\n")
      .map((line, at) => (at === 0 ? [status === "failed" ? "FAILED" : status, name, line] : ["", "", line])),
  );
  const counts = (["passed", "failed", "skipped"] as const).map(
    (wanted) => `${steps.filter(({ status }) => status === wanted).length} ${wanted}`,
  );
  const nothingRan = ran.length === 0;
  const skipped = [
    ...groupBy(
      steps.filter((step) => !ran.includes(step)),
      ({ detail }) => detail,
    ),
  ].map(([reason, group]) => `${group.map(({ name }) => name).join(", ")} (${reason.replace(/\.$/, "")})`);
  return [
    ...(nothingRan ? [] : [table(rows), ""]),
    ...(skipped.length > 0 ? [`Skipped: ${skipped.join("; ")}.`] : []),
    ...leftovers,
    `${counts.join(", ")}.${nothingRan ? " No step ran, so nothing is proved." : ""}`,
  ].join("\n");
}
