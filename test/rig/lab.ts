import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { parse } from "yaml";
import { sandboxAt, startSandbox, stopSandbox, type Target } from "../../stacks/local/clusters";
import { COMMAND } from "../../stacks/local/mirror";
import { ROOT } from "../../stacks/local/shell";
import { needPulumi } from "../../stacks/local/tools";
import { run, succeed, writeFiles } from "../support/run";
import { endOf, failuresOf, withVerbs, writesIn } from "./audit";
import { buildForTests } from "./programs";

export { CONTROLLERS } from "../../stacks/local/programs";

/** Polls until `look` returns something truthy. */
export async function eventually(what, look, seconds = 120) {
  const began = Date.now();
  for (;;) {
    const found = await look();
    if (found) return found;
    if (Date.now() > began + seconds * 1000) throw new Error(`After ${seconds} s, still waiting for ${what}.`);
    // A look often starts kubectl, so a long wait looks less often and leaves the cores to what it waits for.
    await pause(Math.min(2000, 500 + (Date.now() - began) / 8));
  }
}

const ENV = {
  PULUMI_CONFIG_PASSPHRASE: "test",
  PULUMI_SKIP_CHECKPOINTS: "true",
  PULUMI_PARALLEL: "128",
  GOGC: "400",
};

/** A sandbox, and a Pulumi project that runs the shipped program on it. */
export class Lab {
  readonly sandbox: string;
  readonly project: string;
  readonly target: Target;
  env: Record<string, string | undefined> = {};
  /** The writes that count are `earlier`, and those in the audit log after `offset`. */
  protected counted = { earlier: [] as any[], offset: 0 };

  constructor(readonly folder = mkdtempSync("/dev/shm/pulumi-kubeflow-lab-")) {
    this.sandbox = join(folder, "sandbox");
    this.project = join(folder, "project");
    this.target = sandboxAt(this.sandbox);
    this.resetEnv();
    mkdirSync(this.project, { recursive: true });
  }

  /** For a benchmark, which times a new cluster. A test takes its lab from `labIn`. */
  static async start(controllers, options = {}) {
    const lab = new Lab();
    try {
      await lab.startCluster(controllers, options);
      await lab.makeProject();
    } catch (error) {
      lab.stop();
      throw error;
    }
    return lab;
  }

  protected resetEnv() {
    this.env = { ...ENV, PULUMI_BACKEND_URL: `file://${this.folder}` };
  }

  protected async startCluster(controllers, options) {
    await needPulumi();
    buildForTests(controllers);
    const env = { MORE_IMAGES: join(__dirname, "images.js"), ...options.env };
    await startSandbox(this.sandbox, controllers, { ...options, env });
  }

  protected async makeProject() {
    symlinkSync(join(ROOT, "node_modules"), join(this.project, "node_modules"));
    const manifest = { name: "lab", dependencies: { "@pulumi/pulumi": "*", "@pulumi/kubernetes": "*" } };
    const project = { name: "kubeflow", runtime: { name: "nodejs", options: { typescript: false } } };
    writeFiles(this.project, { "package.json": manifest, "Pulumi.yaml": project });
    this.useLibraryAt(ROOT);
    await succeed(run(["pulumi", "--non-interactive", "stack", "init", "test"], { cwd: this.project, env: this.env }));
  }

  stop() {
    stopSandbox(this.sandbox);
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** The program sees the library as `kf`, and the provider's package as `k8s`. */
  useProgram(source) {
    const imports = `const kf = require(${JSON.stringify(ROOT)}); const pulumi = require("@pulumi/pulumi");`;
    writeFiles(this.project, {
      "index.js": `${imports}${source.includes("k8s.") ? ' const k8s = require("@pulumi/kubernetes");' : ""}\n${source}\n`,
    });
  }

  /** Runs the shipped program of one checkout, and loads no other. */
  useLibraryAt(root) {
    writeFiles(this.project, { "index.js": `module.exports = require(${JSON.stringify(join(root, "dist/stacks"))});` });
  }

  configure(args) {
    const file = join(this.project, "Pulumi.test.yaml");
    const { encryptionsalt } = parse(readFileSync(file, "utf8"));
    const config = Object.fromEntries(
      Object.entries(args).map(([key, value]) => [key.includes(":") ? key : `kubeflow:${key}`, value]),
    );
    writeFiles(this.project, { "Pulumi.test.yaml": { encryptionsalt, config } });
  }

  inside(args, options = {}) {
    return run([...this.target.prefix, ...args] as [string], { cwd: this.project, env: this.env, ...options });
  }

  pulumi(...args) {
    return this.inside(["pulumi", "--non-interactive", ...args]);
  }

  tryUp(args?, ...flags) {
    if (args) this.configure(args);
    return this.pulumi("up", "--yes", "--skip-preview", ...flags);
  }

  up(args?, ...flags) {
    return succeed(this.tryUp(args, ...flags));
  }

  destroy() {
    return succeed(this.pulumi("destroy", "--yes", "--skip-preview"));
  }

  /** Fails with the diff if there is one. */
  async expectNoChanges() {
    const { status, output } = await this.pulumi("preview", "--refresh", "--expect-no-changes");
    if (status !== 0)
      throw new Error(
        output
          .split("\n")
          .filter((line) => !/refresh|^@|^ +kubernetes:/.test(line))
          .join("\n")
          .slice(-6000),
      );
  }

  async outputs() {
    return JSON.parse((await succeed(this.pulumi("stack", "output", "--json", "--show-secrets"))).stdout);
  }

  get stateFile() {
    return join(this.folder, ".pulumi/stacks/kubeflow/test.json");
  }

  /** The library's command, on the stack's own config file. */
  command(...args) {
    return this.inside([process.execPath, COMMAND, ...args, "--config", "Pulumi.test.yaml"]);
  }

  /** Runs `verify` with the stack's own password, and adds each step's outcome by its name, with the detail unless it passed. */
  async verify(args: string[] = [], env = {}) {
    const { password } = await this.outputs();
    const options = { env: { ...this.env, KUBEFLOW_PASSWORD: password, ...env } };
    const config = args.includes("--config") ? [] : ["--config", "Pulumi.test.yaml"];
    const result = await this.inside(
      [
        process.execPath,
        COMMAND,
        "verify",
        "--json",
        ...config,
        ...args,
        "--kubeconfig",
        `${this.sandbox}/system.conf`,
      ],
      options,
    );
    if (!result.stdout) throw new Error(result.stderr);
    const steps = JSON.parse(result.stdout).steps.map(({ name, status, detail }) => [
      name,
      status === "passed" ? status : `${status}: ${detail}`,
    ]);
    return { ...result, steps: Object.fromEntries(steps) };
  }

  /** As a user other than the installer, so that the audit log holds only the installer's requests. */
  tryKubectl(args, input?) {
    const text =
      input === undefined || typeof input === "string"
        ? input
        : JSON.stringify({ apiVersion: "v1", kind: "List", items: [input].flat() });
    return this.inside(
      ["kubectl", `--kubeconfig=${this.sandbox}/system.conf`, ...(typeof args === "string" ? args.split(" ") : args)],
      { input: text },
    );
  }

  async kubectl(args, input?) {
    return (await succeed(this.tryKubectl(args, input))).stdout;
  }

  apply(objects) {
    return this.kubectl("apply --server-side -f -", objects);
  }

  async get(args) {
    return JSON.parse((await this.kubectl(`get ${args} --ignore-not-found -o json`)) || "null");
  }

  async list(args) {
    return (await this.get(args))?.items ?? [];
  }

  /** Runs a statement as root in one of the platform's MySQL servers. */
  sql(deployment, password, statement, namespace = "kubeflow") {
    const client = ["mysql", "-h127.0.0.1", "-uroot", `--password=${password}`, "-Ne", statement];
    return this.tryKubectl(["exec", "-n", namespace, `deployment/${deployment}`, "--", ...client]);
  }

  protected get auditLog() {
    return join(this.sandbox, "audit.log");
  }

  /** The installer's writes since the cluster was empty, dry runs aside. */
  writes(verbs?) {
    return withVerbs([...this.counted.earlier, ...writesIn(this.auditLog, this.counted.offset)], verbs);
  }

  failedWrites() {
    const writes = this.writes();
    if (writes.length === 0) throw new Error("The audit log holds no write at all, so it proves nothing.");
    return failuresOf(writes);
  }

  /** The same two, from now on. */
  mark() {
    const offset = endOf(this.auditLog);
    const since = () => writesIn(this.auditLog, offset);
    return { writes: (verbs?) => withVerbs(since(), verbs), failedWrites: () => failuresOf(since()) };
  }

  /** Each container that has restarted, with the end of the log of its last run. */
  async restarts() {
    const found = (await this.list("pods --all-namespaces")).flatMap(({ metadata, status }) =>
      [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])]
        .filter(({ restartCount }) => restartCount > 0)
        .map(({ name, restartCount }) => [`${metadata.name} -n ${metadata.namespace} -c ${name}`, restartCount]),
    );
    const logOf = async ([id, count]) =>
      `${id}, restart ${count}: ${(await this.tryKubectl(`logs ${id} --previous --tail=5`)).output}`;
    return Promise.all(found.map(logOf));
  }

  /** Every object of the kinds that an install makes, as `Kind/namespace/name` with its UID. */
  async census() {
    const kinds = [
      "namespaces,crds,clusterroles,clusterrolebindings,roles,rolebindings,serviceaccounts,configmaps,secrets,services,persistentvolumeclaims",
      "deployments,statefulsets,daemonsets,networkpolicies,priorityclasses,mutatingwebhookconfigurations,validatingwebhookconfigurations",
    ];
    const items = await this.list(`${kinds.join(",")} --all-namespaces`);
    return Object.fromEntries(
      items.map(({ kind, metadata }) => [
        [kind, metadata.namespace, metadata.name].filter(Boolean).join("/"),
        metadata.uid,
      ]),
    );
  }

  /** What a census has gained. The controller manager makes its own accounts as it first needs them. */
  async addedSince(census) {
    return Object.keys(await this.census()).filter(
      (id) => !(id in census) && !/^ServiceAccount\/kube-system\/(?!istio)/.test(id),
    );
  }

  /** Pods that the mesh should have injected and did not. Throws if it should have injected none. */
  async uninjectedPods() {
    const meshed = (await this.list("namespaces -l istio-injection=enabled")).map(({ metadata }) => metadata.name);
    const pods = (await this.list("pods --all-namespaces")).map(({ metadata }) => metadata);
    const expected = pods.filter(
      ({ namespace, labels, annotations }) =>
        meshed.includes(namespace) && { ...annotations, ...labels }["sidecar.istio.io/inject"] !== "false",
    );
    if (expected.length === 0) throw new Error("No pod runs in a meshed namespace.");
    return expected.filter(({ annotations }) => !annotations?.["sidecar.istio.io/status"]).map(({ name }) => name);
  }

  /** Makes a Deployment's pods refuse connections to a port until `seconds` after it is first available. */
  async refuseUntilAfterReady(namespace, deployment, port, seconds) {
    const rule =
      `OUTPUT -p tcp -m iprange --dst-range 10.244.0.2-10.244.0.254 --dport ${port} -j REJECT --reject-with tcp-reset`.split(
        " ",
      );
    await succeed(this.inside(["iptables", "-w", "-I", ...rule]));
    const lift = async () => {
      await eventually(
        deployment,
        async () => (await this.get(`deployment ${deployment} -n ${namespace}`))?.status?.availableReplicas,
        600,
      );
      await pause(seconds * 1000);
      await succeed(this.inside(["iptables", "-w", "-D", ...rule]));
    };
    return { lifted: lift() };
  }
}
