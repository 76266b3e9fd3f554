import { beforeEach, expect, test } from "vitest";
import { ownObjects, ownSteps } from "../../../src/blueprint/blueprint";
import { UNREACHABLE_WEBHOOK } from "../../../src/cluster/probe";
import { selectorQuery, unique } from "../../../src/manifest";
import { closingGates } from "../../../src/plan/samples";
import { eventually } from "../../rig/lab";
import { labIn, startingPoint } from "../../rig/world";
import { FORWARDED, loggedIn, staticUsers } from "../../support/curl";
import { core, isReady, namespace } from "../../support/objects";
import { blueprintOf } from "../../support/platform";
import { POD_MONITORS } from "../../support/production";
import { only } from "../../support/upstream";

const on = "certManager istio gateway oauth2Proxy jobset kueue trainingOperator katib sparkOperator knative";
const stack = {
  crdDescriptions: false,
  highAvailability: true,
  monitoring: true,
  components: only({
    ...Object.fromEntries(on.split(" ").map((key) => [key, true])),
    dex: { users: staticUsers("ada") },
    // Upstream's network policy does not select the pods of the JobSet that this version brings.
    trainer: { version: "2.2" },
  }),
};
const isReal = ({ metadata }) => !/^(net-istio-.*|activator|autoscaler)$/.test(metadata.name);
// The sandbox starts these two from a `main` of its own, which elects no leader and serves no metrics.
const hasOwnMain = ({ metadata }) => !/^cert-manager(-cainjector)?$/.test(metadata.name);
const CLOSED = /: (broken pipe|connection reset by peer|EOF|http: server closed idle connection)$/;
const lab = labIn("replicas");

/** Returns what the run that lacked Prometheus Operator's CRD printed. */
const installed = startingPoint(async () => {
  await lab.from();
  const { output } = await lab.tryUp(stack);
  await lab.apply(POD_MONITORS);
  await lab.up(stack);
  return { refusal: output, failedWrites: lab.failedWrites() };
});
beforeEach(async () => void (await lab.from(installed)));

const podsOf = ({ metadata, spec }) =>
  lab
    .kubectl(["get", "pods", "-n", metadata.namespace, "-l", selectorQuery(spec.selector), "-ojson"])
    .then((text) => JSON.parse(text).items);

test("monitoring is refused until Prometheus Operator's CRD is there, and then two of everything install", async () => {
  const { refusal, failedWrites } = await lab.from(installed);
  expect(refusal).toMatch(
    /monitoring is on, but the cluster lacks .*podmonitors.*\n.*Install Prometheus Operator first/,
  );
  expect(failedWrites).toEqual([]);
});

test("a login that meets two replicas of Dex succeeds each time", async () => {
  expect((await lab.get("deployment dex -n auth")).status.readyReplicas).toBe(2);
  // The gateway may not yet have learnt of the last pods of the install.
  const first = await loggedIn(lab, FORWARDED, "ada");
  await eventually("Katib's page", async () => (await first("/katib/")).status === 200, 60);
  for (let round = 0; round < 4; round++) {
    const request = await loggedIn(lab, FORWARDED, "ada");
    expect(await request("/katib/")).toMatchObject({ status: 200, text: expect.stringContaining("ada@example.com") });
  }
});

test("each real controller has elected a leader", async () => {
  const blueprint = blueprintOf(stack);
  const controllers = ownSteps(blueprint).filter((step) => {
    const { replicas }: any = blueprint.catalog.workloadOf(step) ?? {};
    return (replicas === "elected" || replicas?.flag) && isReal(step.object) && hasOwnMain(step.object);
  });
  expect(controllers.length).toBeGreaterThan(8);
  const leaderless = async () => {
    const holders = (await lab.list("leases --all-namespaces")).map(({ spec }) => spec.holderIdentity).join();
    const names: string[] = [];
    for (const { object } of controllers)
      if (!(await podsOf(object)).some(({ metadata }) => holders.includes(metadata.name)))
        names.push(object.metadata.name);
    return names;
  };
  // A pod is Ready before its election ends.
  await expect.poll(leaderless, { timeout: 60_000, interval: 2000 }).toEqual([]);
});

test("each real program's metrics can be read as its monitor says, from Prometheus's namespace and no other", async () => {
  const containers = [{ name: "main", image: "busybox:1", command: ["sleep", "3600"] }];
  const homes = ["monitoring", "other"];
  await lab.apply(
    homes.flatMap((home) => [
      namespace(home),
      core("ServiceAccount", `${home}/own`),
      core("Pod", `${home}/scraper`, { spec: { containers, serviceAccountName: "own" } }),
    ]),
  );
  for (const home of homes) await lab.kubectl(`wait --for=condition=Ready -n ${home} pod/scraper --timeout=90s`);
  const scrape = async (monitor, from) => {
    const [{ port, path, scheme = "http", authorization }] = monitor.spec.podMetricsEndpoints;
    const [{ spec, status }] = await podsOf(monitor);
    const { containerPort } = spec.containers.flatMap(({ ports = [] }) => ports).find(({ name }) => name === port);
    const secret =
      authorization && (await lab.get(`secret ${authorization.credentials.name} -n ${monitor.metadata.namespace}`));
    const header = secret ? ["--header", `Authorization: Bearer ${atob(secret.data.token)}`] : [];
    const url = `${scheme}://${status.podIP}:${containerPort}${path}`;
    return (await lab.tryKubectl(["exec", "-n", from, "scraper", "--", "curl", "-sSkm8", ...header, url])).output;
  };
  const monitors = (await lab.list("podmonitors --all-namespaces")).filter(isReal).filter(hasOwnMain);
  expect(monitors.length).toBeGreaterThan(13);
  const ofDex = monitors.find(({ metadata }) => metadata.name === "dex");
  const fromOutside = scrape(ofDex, "other");
  for (const monitor of monitors)
    expect.soft((await scrape(monitor, "monitoring")).slice(0, 2000), monitor.metadata.name).toContain("# TYPE");
  expect(await fromOutside).toMatch(/^curl: \(28\)/);
});

test("deleting one pod of each real webhook refuses no write, but one that meets its connection as it closes", async () => {
  lab.spoil();
  const blueprint = blueprintOf(stack);
  const gates = [
    ...closingGates(ownObjects(blueprint), blueprint.plan.index),
    ...blueprint.plan.steps.flatMap((step) => step.gates),
  ].filter((gate: any) => gate.backends?.every(isReal)) as any[];
  const backends = unique(gates.flatMap((gate) => gate.backends));
  const samples = [...new Map(gates.map(({ key, samples }) => [key, samples])).values()].flat();
  expect(backends.length).toBeGreaterThan(7);
  const write = async () =>
    (await lab.tryKubectl("create --dry-run=server --validate=false -f -", samples)).stderr.split("\n");
  const refusals = async () =>
    (await write()).filter((line) => UNREACHABLE_WEBHOOK.test(line) && !line.includes("INTERNAL_ERROR"));
  const doomed = await Promise.all(backends.map(async (backend) => (await podsOf(backend))[0]));
  const deleting = lab.kubectl("delete -f -", doomed);
  let isOver = false;
  const replaced = deleting
    .then(async () => {
      for (const backend of backends)
        await eventually(backend.metadata.name, async () => (await podsOf(backend)).filter(isReady).length >= 2, 240);
    })
    .finally(() => (isOver = true));
  let rounds = 0;
  const refused: string[] = [];
  for (; !isOver; rounds++) refused.push(...(await refusals()));
  await replaced;
  // HTTP/1 gives a server no way to announce that it is closing an idle connection, and the API server repeats no POST.
  expect(refused.filter((line) => !CLOSED.test(line))).toEqual([]);
  expect(refused.length, refused.join("\n")).toBeLessThanOrEqual(2);
  expect(rounds).toBeGreaterThan(3);

  // With no pod left, the same writes are refused, so they do reach a webhook.
  await lab.kubectl("scale -n cert-manager deployment/cert-manager-webhook --replicas=0");
  await eventually("a refusal", async () => (await refusals()).length > 0, 60);
});
