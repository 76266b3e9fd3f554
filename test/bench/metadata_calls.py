"""Makes the calls of a run's drivers and launchers, straight to the store and through its guard in turns."""

import collections
import statistics
import sys
import time

import grpc
from ml_metadata.proto import metadata_store_service_pb2 as service
from ml_metadata.proto.metadata_store_pb2 import Value

store_port, guard_port, tasks = map(int, sys.argv[1:])


class Run:
    def __init__(self, port):
        self.channel = grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)])
        self.times = collections.defaultdict(list)
        self.contexts = [self.context(name, port) for name in ("system.Pipeline", "system.PipelineRun")]
        self.dag = self.execute("system.DAGExecution", {})

    def call(self, method, **fields):
        request = getattr(service, f"{method}Request")(**fields).SerializeToString()
        began = time.perf_counter()
        send = self.channel.unary_unary(f"/ml_metadata.MetadataStoreService/{method}")
        response = send(request, metadata=[("kubeflow-peer", "10.0.0.4")])
        self.times[method].append((time.perf_counter() - began) * 1000)
        return getattr(service, f"{method}Response").FromString(response)

    def context(self, type_name, port):
        type_id = self.call("PutContextType", context_type={"name": type_name}).type_id
        ids = self.call("PutContexts", contexts=[{"type_id": type_id, "name": str(port)}]).context_ids
        return self.call("GetContextsByID", context_ids=ids).contexts[0]

    def execute(self, type_name, properties):
        type_id = self.call("PutExecutionType", execution_type={"name": type_name}).type_id
        execution = {"type_id": type_id, "custom_properties": properties}
        made = self.call("PutExecution", execution=execution, contexts=self.contexts).execution_id
        return self.call("GetExecutionsByID", execution_ids=[made]).executions[0]

    def look_up(self, execution):
        self.call("GetExecutionsByID", execution_ids=[execution.id])
        for name in ("system.Pipeline", "system.PipelineRun"):
            self.call("GetContextType", type_name=name)
        self.call("GetContextsByExecution", execution_id=execution.id)

    def task(self):
        self.look_up(self.dag)
        execution = self.execute("system.ContainerExecution", {"parent_dag_id": Value(int_value=self.dag.id)})
        self.look_up(execution)
        self.call("PutExecution", execution=execution)
        type_id = self.call("PutArtifactType", artifact_type={"name": "system.Dataset"}).type_id
        [made] = self.call("PutArtifacts", artifacts=[{"type_id": type_id, "uri": "s3://a/b"}]).artifact_ids
        self.call("GetArtifactsByID", artifact_ids=[made])
        pairs = [{"event": {"type": "OUTPUT", "artifact_id": made}}]
        self.call("PutExecution", execution=execution, contexts=self.contexts, artifact_event_pairs=pairs)
        self.look_up(self.dag)
        options = {"filter_query": f"custom_properties.parent_dag_id.int_value = {self.dag.id}"}
        while True:
            page = self.call("GetExecutionsByContext", context_id=self.contexts[1].id, options=options)
            if not page.next_page_token:
                break
            options["next_page_token"] = page.next_page_token


runs = Run(store_port), Run(guard_port)
for run in runs:
    run.times.clear()
for _ in range(tasks):
    for run in runs:
        run.task()
print("| Call | Calls | Median without the guard | With it |\n|---|---|---|---|")
for method, times in sorted(runs[0].times.items()):
    print("", method, len(times), *(f"{statistics.median(run.times[method]):.1f} ms" for run in runs), "", sep=" | ")
totals = [f"{sum(map(sum, run.times.values())) / 1000:.1f} s" for run in runs]
print("", f"All calls of {tasks} tasks", sum(map(len, runs[0].times.values())), *totals, "", sep=" | ")
