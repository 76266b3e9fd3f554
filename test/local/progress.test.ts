import { expect, onTestFinished, test, vi } from "vitest";
import { Waiter } from "../../src/cluster/waiter";
import { Progress } from "../../stacks/local/progress";

const ROOT = "urn:pulumi:trainer::kubeflow::kubeflow:index:Kubeflow::kubeflow";
const PART = "urn:pulumi:trainer::kubeflow::kubeflow:index:Kubeflow$kubeflow:index:Trainer::trainer";

function watched() {
  const lines: string[] = [];
  const progress = new Progress((line) => lines.push(line));
  return {
    progress,
    hear: (severity, message, urn = PART) =>
      progress.take({ diagnosticEvent: { severity, message: `${message}\n`, urn, color: "never" } }),
    made: (custom = true) => progress.take({ resOutputsEvent: { metadata: { new: { custom } } } } as any),
    shown: () => lines.splice(0),
    report: () => (progress.report(), lines.splice(0)),
  };
}

test("any number of resources make one line, with the whole platform's workloads, and no change makes none", () => {
  const { hear, made, shown, report } = watched();
  expect(report()).toEqual([]);
  for (let count = 0; count < 500; count++) made();
  made(false);
  hear("info", "3 of 9 workloads are ready", ROOT);
  hear("info", "1 of 2 workloads are ready");
  hear("info", "Waiting for app ReplicaSet to be available (0/1 Pods available)");
  hear("debug", "Registering resource");
  expect(shown()).toEqual([]);
  expect(report()).toEqual(["Resources in place: 500. 3 of 9 workloads are ready."]);
  expect(report()).toEqual([]);
});

test("a warning or a failure is shown at once, whole and once, with the resource that it is about", () => {
  const { hear, shown } = watched();
  hear("warning", "Nobody logs in.", ROOT);
  hear("error", "It cannot become ready.\n  Last seen: no such image.");
  hear("error", "It cannot become ready.\n  Last seen: no such image.");
  hear("info#err", "    at main (index.js:1)", "");
  expect(shown()).toEqual([
    "warning: Nobody logs in.",
    "error: trainer: It cannot become ready.\n  Last seen: no such image.",
    "    at main (index.js:1)",
  ]);
});

test("the library's waits are shown while they go on, though they share a status line", async () => {
  const { hear, report } = watched();
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const present = new Set();
  const get = async ({ metadata }) => {
    vi.setSystemTime(Date.now() + 5000);
    return present.has(metadata.name) ? { metadata, status: { phase: "Active" } } : undefined;
  };
  const waiter = new Waiter({ get } as any, { seconds: 3600, signal: new AbortController().signal });
  const show = vi.fn((line) => hear("info", line));
  const [brief, long] = ["brief", "long"].map((namespace) =>
    waiter.pass({ type: "namespace", key: namespace, namespace } as any, { show }),
  );
  await vi.waitFor(() => expect(show).toHaveBeenCalledTimes(2), 60_000);
  present.add("brief");
  await brief;
  expect(report()).toEqual([expect.stringMatching(/^ {2}Waiting for the namespace long since .* UTC: \w/)]);
  expect(report()).toEqual([]);
  present.add("long");
  await long;
});

test.each([
  [true, ["Resources in place: 1."]],
  [false, []],
])("a run whose success is %s ends with %j", (hasSucceeded, lines) => {
  const { progress, hear, made, shown } = watched();
  made();
  hear("info", "Waiting for Deployment/a since 10:00:00 UTC: 0 of 1 replicas are ready.");
  progress.finish(hasSucceeded);
  expect(shown()).toEqual(lines);
});
