/** What the second task prints, before the address and the content of the artifact that it was handed. */
export const RECEIVED = "received";

const DATASET = { note: { artifactType: { schemaTitle: "system.Dataset", schemaVersion: "0.0.1" } } };

/**
 * A pipeline as Pipelines' compiler writes it, in which one task writes `text` into an artifact and the next prints it.
 * Caching is off, so that both really run.
 */
export function pipelineSpec(name: string, image: string, text: string): object {
  const task = (id: string): object => ({
    taskInfo: { name: id },
    componentRef: { name: `comp-${id}` },
    cachingOptions: {},
  });
  const shell = (script: string, ...args: string[]): object => ({
    container: { image, command: ["sh", "-ec", script], args },
  });
  const handedOver = { note: { taskOutputArtifact: { producerTask: "write", outputArtifactKey: "note" } } };
  return {
    schemaVersion: "2.1.0",
    sdkVersion: "kfp-2.16.0",
    pipelineInfo: { name },
    root: {
      dag: {
        tasks: {
          write: task("write"),
          read: { ...task("read"), dependentTasks: ["write"], inputs: { artifacts: handedOver } },
        },
      },
    },
    components: {
      "comp-write": { executorLabel: "exec-write", outputDefinitions: { artifacts: DATASET } },
      "comp-read": { executorLabel: "exec-read", inputDefinitions: { artifacts: DATASET } },
    },
    deploymentSpec: {
      executors: {
        "exec-write": shell('mkdir -p "${0%/*}"; echo "$1" >"$0"', "{{$.outputs.artifacts['note'].path}}", text),
        "exec-read": shell(
          `printf '${RECEIVED} %s ' "$0"; cat "$1"`,
          "{{$.inputs.artifacts['note'].uri}}",
          "{{$.inputs.artifacts['note'].path}}",
        ),
      },
    },
  };
}
