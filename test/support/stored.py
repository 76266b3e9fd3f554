"""Runs in a team's notebook. `store` leaves its work on the platform, and `find` prints what the team can see of it."""

import contextlib
import json
import os
import sys

import botocore.session
import grpc
import kfp
from kfp import dsl
from kfp_server_api import ApiException


@dsl.component(base_image="python:3.11")
def write(word: str, note: dsl.Output[dsl.Dataset]):
    with open(note.path, "w") as file:
        file.write(word)


@dsl.component(base_image="python:3.11")
def read(word: str, note: dsl.Input[dsl.Dataset]):
    with open(note.path) as file:
        assert file.read() == word.removesuffix(" again")


@dsl.pipeline(name="notes")
def notes(word: str, expected: str):
    read(word=expected, note=write(word=word).outputs["note"])


client = kfp.Client()
team = client.get_user_namespace()
word = f"word of {team}"
store = botocore.session.get_session().create_client(
    "s3", endpoint_url="http://seaweedfs.kubeflow:8333", region_name="us-east-1"
)
file = {"Bucket": "mlpipeline", "Key": f"private-artifacts/{team}/kept"}


def run(name, expected):
    pipeline = client.list_pipelines(namespace=team).pipelines[0].pipeline_id
    version = client.list_pipeline_versions(pipeline).pipeline_versions[0].pipeline_version_id
    experiment = client.create_experiment("notes", namespace=team).experiment_id
    started = client.run_pipeline(
        experiment, name, params={"word": word, "expected": expected}, pipeline_id=pipeline, version_id=version
    )
    return client.wait_for_run_completion(started.run_id, 600)


def metadata(method):
    channel = grpc.insecure_channel("metadata-grpc-service.kubeflow:8080")
    return channel.unary_unary(f"/ml_metadata.MetadataStoreService/{method}")(b"", timeout=60).decode("latin-1")


def use_up_closed_connections():
    """On the last release MySQL's sidecar closes idle connections, and the call that finds one fails."""
    for _ in range(5):
        with contextlib.suppress(ApiException):
            client.list_pipelines()


if sys.argv[1] == "store":
    kfp.compiler.Compiler().compile(notes, "notes.yaml")
    use_up_closed_connections()
    client.upload_pipeline("notes.yaml", "notes", namespace=team)
    client.upload_pipeline("notes.yaml", f"shared by {team}")
    store.put_object(**file, Body=word.encode())
    found = run("first", word).state
elif sys.argv[1] == "again":
    # The second task has a new input, so it reads what the cache gave for the first.
    found = run("again", f"{word} again").state
else:
    listed = store.list_objects_v2(Bucket="mlpipeline", Prefix=f"private-artifacts/{team}/")["Contents"]
    found = {
        "runs": {each.display_name: each.state for each in client.list_runs(namespace=team).runs},
        "shared": [each.display_name for each in client.list_pipelines(page_size=100).pipelines],
        "file": store.get_object(**file)["Body"].read().decode(),
        "keys": [each["Key"] for each in listed],
        "metadata": metadata("GetExecutions") + metadata("GetArtifacts") + metadata("GetContexts"),
    }
print(os.linesep + json.dumps(found))
