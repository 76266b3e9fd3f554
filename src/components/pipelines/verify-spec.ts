// Pipelines as Pipelines' compiler writes them. Caching is off, so that each task really runs.

/** What the second task prints, before the address and the content of the artifact that it was handed. */
export const RECEIVED = "received";

const DATASET = { note: { artifactType: { schemaTitle: "system.Dataset", schemaVersion: "0.0.1" } } };
const WRITE = 'mkdir -p "${0%/*}"; echo "$1" >"$0"';
/** The launcher writes to the same log, so the line is written at once, or one of the launcher's could split it. */
const READ = `echo "${RECEIVED} $0 $(cat "$1")"`;

interface Task {
  readonly script: string;
  readonly args: readonly string[];
  /** What it adds to its component, and to its place in the graph. */
  readonly component: object;
  readonly node?: object;
}

function writing(text: string): Task {
  const args = ["{{$.outputs.artifacts['note'].path}}", text];
  return { script: WRITE, args, component: { outputDefinitions: { artifacts: DATASET } } };
}

const READING: Task = {
  script: READ,
  args: ["{{$.inputs.artifacts['note'].uri}}", "{{$.inputs.artifacts['note'].path}}"],
  component: { inputDefinitions: { artifacts: DATASET } },
  node: {
    dependentTasks: ["write"],
    inputs: { artifacts: { note: { taskOutputArtifact: { producerTask: "write", outputArtifactKey: "note" } } } },
  },
};

function specOf(name: string, image: string, tasks: Record<string, Task>): object {
  const each = (prefix: string, make: (task: Task, id: string) => object): object =>
    Object.fromEntries(Object.entries(tasks).map(([id, task]) => [prefix + id, make(task, id)]));
  const nodes = each("", ({ node }, id) => ({
    taskInfo: { name: id },
    componentRef: { name: `comp-${id}` },
    cachingOptions: {},
    ...node,
  }));
  const executors = each("exec-", ({ script, args }) => ({
    container: { image, command: ["sh", "-ec", script], args },
  }));
  return {
    schemaVersion: "2.1.0",
    sdkVersion: "kfp-2.16.0",
    pipelineInfo: { name },
    root: { dag: { tasks: nodes } },
    components: each("comp-", ({ component }, id) => ({ executorLabel: `exec-${id}`, ...component })),
    deploymentSpec: { executors },
  };
}

/** One task writes `text` into an artifact, and the next prints it. */
export function pipelineSpec(name: string, image: string, text: string): object {
  return specOf(name, image, { write: writing(text), read: READING });
}

/** One task writes an artifact. */
export function oneTaskSpec(name: string, image: string): object {
  return specOf(name, image, { write: writing(name) });
}
