// What `npm start` prints, and what it leaves to its log. Scripts stand in for Pulumi and Go.
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { ROOT } from "../../stacks/local/shell";
import { fakeCluster } from "../support/fake-cluster";
import { namespace } from "../support/objects";
import { fileOf, folderOf, run, succeed } from "../support/run";

const NODE = [process.execPath, "--import", "tsx"];

function machineWith(scripts: Record<string, string>) {
  const bin = folderOf(
    Object.fromEntries(Object.entries(scripts).map(([name, text]) => [name, `#!/bin/bash\n${text}\n`])),
  );
  for (const name of Object.keys(scripts)) chmodSync(join(bin, name), 0o755);
  const home = folderOf();
  const env = {
    PATH: `${bin}:${process.env.PATH}`,
    HOME: home,
    XDG_CACHE_HOME: home,
    KUBEFLOW_LOCAL: home,
    SCRATCH: home,
  };
  const log = join(home, "start.log");
  return { options: { cwd: ROOT, env }, log, logged: () => readFileSync(log, "utf8") };
}

/** `up` is what Pulumi does for that command. The file for its events is its last argument. */
async function startWith(up) {
  const cluster = await fakeCluster({ ...namespace("kube-system"), metadata: { name: "kube-system", uid: "east" } });
  const pulumi = `events=\${!#}\ncase $1 in version) echo v3.280.0 ;; stack) echo Created stack ;; up) ${up} ;; esac`;
  const command = [...NODE, "stacks/local/start.ts", "--kubeconfig", fileOf(cluster.kubeconfig)] as any;
  return { command, ...machineWith({ pulumi, kustomize: "" }) };
}

const emit = (event) => `echo '${JSON.stringify(event)}' >>"$events"`;

test("an install shows its warnings and a count, and names the log that has each resource", async () => {
  const made = emit({ resOutputsEvent: { metadata: { new: { custom: true, inputs: "x".repeat(500) } } } });
  const warning = emit({ diagnosticEvent: { severity: "warning", message: "Nobody logs in.\n" } });
  const { command, options, log, logged } = await startWith(
    `${warning}; for n in {1..300}; do echo "ConfigMap $n created"; ${made}; done`,
  );
  const { output } = await succeed(run(command, options));
  for (const text of [log, "warning: Nobody logs in.", "Resources in place: 300.", "Kubeflow is installed."])
    expect(output).toContain(text);
  expect(output).not.toMatch(/created/i);
  expect(logged()).toMatch(/Created stack\n[^]*ConfigMap 300 created\n/);
});

test("an install that fails shows why, whether or not the cause is an event, and has Pulumi's status", async () => {
  const error = emit({ diagnosticEvent: { severity: "error", message: "It cannot become ready.\n" } });
  const { command, options, logged } = await startWith(
    `${error}; printf '{"half' >>"$events"; echo "error: the stack is locked" >&2; exit 7`,
  );
  const { status, output } = await run(command, options);
  expect(status).toBe(7);
  for (const text of ["error: It cannot become ready.", "error: the stack is locked", "The install did not finish."])
    expect(output).toContain(text);
  expect(logged()).toContain("the stack is locked");
});

test("after an interrupt, it waits for Pulumi to stop, and shows what Pulumi says", async () => {
  const answer = emit({ stdoutEvent: { message: "^C received; cancelling.\n" } });
  const { command, options } = await startWith(
    `stop() { ${answer}; exit 3; }; trap stop INT; echo begun >&2; for _ in {1..600}; do sleep 0.2; done`,
  );
  const running = run(command, { ...options, detached: true });
  await vi.waitFor(() => expect(running.text.stderr).toContain("begun"), 90_000);
  process.kill(-running.child.pid!, "SIGINT");
  expect(await running).toMatchObject({ status: 3, stderr: expect.stringContaining("^C received") });
});

// The flags of `script`, which gives a command a terminal, differ elsewhere.
test.runIf(process.platform === "linux")(
  "on the user's own cluster, Pulumi has the terminal for its preview and prompt",
  async () => {
    const { command, options } = await startWith(`[ -t 0 ] && [ -t 1 ] && echo "asked: $*"`);
    const line = command.map((word) => `'${word}'`).join(" ");
    const { stdout } = await succeed(run(["script", "--quiet", "--return", "--command", line, "/dev/null"], options));
    expect(stdout).toMatch(/asked: up --stack trainer --config-file \S+\s*$/m);
  },
);

test.runIf(process.platform === "linux")(
  "a build shows a line for each program, and all of its own output but the downloads if it fails",
  async () => {
    const go = `[ "$1" = build ] || exit 0
    echo "go: downloading for \${!#}" >&2
    [[ \${!#} != *kueue ]] || { echo "no space left" >&2; seq 100 >&2; exit 1; }
    touch "\${@: -2:1}"`;
    const { options, log, logged } = machineWith({ go });
    const build = (...names) => {
      const source = `require("./stacks/local/log.ts").startLog(${JSON.stringify(log)});
      require("./stacks/local/tools.ts").build(${JSON.stringify(names)});`;
      return run([...NODE, "--eval", source] as any, options);
    };
    const { stdout, stderr } = await succeed(build("etcd", "jobset"));
    expect(stdout).toMatch(/^etcd: built in \d+ s\njobset: built in \d+ s\n$/);
    expect(stderr).toMatch(/^==> Building etcd, jobset\. .*\n$/);
    expect(logged()).toContain("go: downloading for sigs.k8s.io/jobset");
    expect(await build("kueue")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/ failed\.\n {2}kueue: building\n {2}no space left\n( {2}\d+\n){100}/),
    });
  },
);
