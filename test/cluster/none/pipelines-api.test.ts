import { join } from "node:path";
import { expect, test } from "vitest";
import { pipelinesApi, verifyFake } from "../../support/fake-platform";
import { pythonWith } from "../../support/python";
import { folderOf, run, succeed } from "../../support/run";

/** The same job through Pipelines' own compiler and API client, whose requests are printed and not sent. */
const SCRIPT = `
import json, sys, urllib3
import kfp_server_api as api
from google.protobuf.json_format import MessageToDict
from kfp import dsl

IMAGE, WRITE, READ, TEXT = json.loads(sys.argv[2])

@dsl.container_component
def write(note: dsl.Output[dsl.Dataset]):
    return dsl.ContainerSpec(image=IMAGE, command=["sh", "-ec", WRITE], args=[note.path, TEXT])

@dsl.container_component
def read(note: dsl.Input[dsl.Dataset]):
    return dsl.ContainerSpec(image=IMAGE, command=["sh", "-ec", READ], args=[note.uri, note.path])

@dsl.pipeline(name="verify-pipeline")
def pipeline():
    written = write().set_caching_options(False)
    read(note=written.outputs["note"]).set_caching_options(False)

requests = []
class Recorder(api.ApiClient):
    def request(self, method, url, body=None, **_):
        requests.append({"method": method, "pathname": url, "body": body})
        return api.rest.RESTResponse(urllib3.HTTPResponse(b"{}", status=200))

client = Recorder(api.Configuration(host="/pipeline"))
experiments, runs, raw = api.ExperimentServiceApi(client), api.RunServiceApi(client), {"_preload_content": False}
experiments.experiment_service_create_experiment(api.V2beta1Experiment(display_name="verify-pipeline", namespace=sys.argv[1]), **raw)
spec = MessageToDict(pipeline.pipeline_spec)
runs.run_service_create_run(api.V2beta1Run(display_name="verify-pipeline", experiment_id="e", pipeline_spec=spec), **raw)
runs.run_service_get_run("r", **raw)
runs.run_service_delete_run("r", **raw)
experiments.experiment_service_delete_experiment("e", **raw)
print(json.dumps({"requests": requests, "states": api.V2beta1RuntimeState.allowable_values}))
`;

test("verify sends Pipelines what its own compiler and client would", async () => {
  const python = await pythonWith("pipelines-sdk", "kfp==2.16.0", "kfp-server-api==2.16.0");
  const {
    running,
    requests: all,
    created,
  } = await verifyFake(["--only", "pipeline"], {
    gateway: pipelinesApi("FAILED"),
  });
  await running;
  // It first asks whether the user has rights yet, which the client has no call for.
  const requests = all.filter(({ pathname }) => pathname !== "/pipeline/apis/v1beta1/auth");
  const { executors } = JSON.parse(requests[1].body).pipeline_spec.deploymentSpec;
  const [write, read] = [executors["exec-write"].container, executors["exec-read"].container];
  const given = JSON.stringify([write.image, write.command[2], read.command[2], write.args[1]]);
  const script = join(folderOf({ "job.py": SCRIPT }), "job.py");
  const theirs = JSON.parse((await succeed(run([python, script, created[0].metadata.name, given]))).stdout);
  expect(
    requests.map(({ method, pathname, body }) => ({ method, pathname, body: JSON.parse(body || "null") })),
  ).toEqual(theirs.requests);
  expect(theirs.states).toEqual(expect.arrayContaining(["SUCCEEDED", "FAILED", "CANCELED", "SKIPPED"]));
});
