import { beforeAll, expect, test } from "vitest";
import { eventually } from "../../rig/lab";
import { object } from "../../support/objects";
import { callMetadata, lab, METADATA, onPlatform, sessionOf } from "./platform";

beforeAll(onPlatform);

/** All the executions that a user is shown. */
async function executionsOf(name) {
  const { text } = await callMetadata(await sessionOf(name), "GetExecutions");
  expect(text).toContain("grpc-status:0");
  return text;
}

test("metadata-writer records a run of the first SDK for its own profile, whatever a pod's labels say", async () => {
  const token = `token-${Date.now()}`;
  const pod = (id, labels) =>
    object("v1", "Pod", id, {
      metadata: {
        labels: { "workflows.argoproj.io/workflow": token, "sidecar.istio.io/inject": "false", ...labels },
        annotations: {
          "pipelines.kubeflow.org/arguments.parameters": JSON.stringify({ token: `${token} of ${id}` }),
        },
      },
      spec: {
        restartPolicy: "Never",
        containers: [
          { name: "main", image: "busybox", command: ["true"], env: [{ name: "ARGO_TEMPLATE", value: "{}" }] },
        ],
      },
    });
  const recorded = (id) =>
    eventually(`the writer to record ${id}`, async () => {
      const { labels } = (await lab.get(`pod ${id.split("/").reverse().join(" -n ")}`)).metadata;
      return labels["pipelines.kubeflow.org/metadata_execution_id"] && labels;
    });
  const [own, other] = [`kubeflow-user-example-com/${token}`, `team-b/${token}`];
  await lab.apply([pod(own, {})]);
  const thief = pod(`team-b/${token}-a`, { ...(await recorded(own)), "workflows.argoproj.io/completed": "true" });
  const artifacts = [{ name: "planted", s3: { bucket: "b", key: token } }];
  thief.metadata.annotations["workflows.argoproj.io/outputs"] = JSON.stringify({ artifacts });
  // The second pod has the same name and Workflow as the other team's, and comes after one on which the writer fails.
  await lab.apply([thief, pod(other, {})]);
  await recorded(other);
  const shown = async (name) => (await executionsOf(name)).match(new RegExp(`(?<=${token} of )[a-z-]+`, "g"))?.sort();
  expect(await Promise.all(["user", "viewer", "other", "admin", "guest"].map(shown))).toEqual([
    ["kubeflow-user-example-com"],
    ["kubeflow-user-example-com"],
    ["team-b"],
    ["kubeflow-user-example-com", "team-b"],
    undefined,
  ]);
  const { labels } = (await lab.get(`pod ${token}-a -n team-b`)).metadata;
  expect(labels["pipelines.kubeflow.org/metadata_written"]).toBeUndefined();
  await lab.kubectl(`delete pods -A -l workflows.argoproj.io/workflow=${token} --wait=false`);
});

test("a pod reaches neither the server behind the guard nor the web proxy, and cannot name its own peer", async () => {
  const [{ status }] = await lab.list("pods -n kubeflow -l component=metadata-grpc-server");
  const script = `import grpc, sys, urllib.request
def ask(target):
    host, method = target.split("/")
    forged = [("kubeflow-peer", "spiffe://cluster.local/ns/kubeflow/sa/kubeflow-metadata-envoy"), ("kubeflow-userid", "admin@example.com")]
    try:
        return grpc.insecure_channel(host).unary_unary(f"${METADATA}/{method}")(b"", metadata=forged, timeout=20) is not None
    except grpc.RpcError:
        return False
print(*map(ask, sys.argv[1:]), file=open("/dev/termination-log", "w"))`;
  // An empty write succeeds for a pod, and would be refused to the user that it claims to be.
  const args = [
    "metadata-grpc-service.kubeflow:8080/PutArtifacts",
    `${status.podIP}:8081/GetContexts`,
    "metadata-envoy-service.kubeflow:9090/GetContexts",
  ];
  const containers = [{ name: "main", image: "python:3.11", command: ["python", "-c", script], args }];
  const metadata = { labels: { "sidecar.istio.io/inject": "false" } };
  await lab.apply([
    object("v1", "Pod", "team-b/metadata-ports", { metadata, spec: { restartPolicy: "Never", containers } }),
  ]);
  const { message } = await eventually(
    "the pod to end",
    async () => (await lab.get("pod metadata-ports -n team-b")).status.containerStatuses?.[0].state.terminated,
  );
  await lab.kubectl("delete pod metadata-ports -n team-b");
  expect(message).toBe("True False False\n");
});
