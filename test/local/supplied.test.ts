import { chmodSync } from "node:fs";
import { basename, join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { commandFor, suppliedFor } from "../../stacks/local/sandbox/supplied.js";
import { ROOT } from "../../stacks/local/shell";
import { suppliedFolder } from "../../stacks/local/supplied";
import { folderOf } from "../support/run";

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["ghcr.io/kubeflow/kfp-driver:2.16.0", "kfp-driver"],
  ["gcr.io/knative.dev/net-istio/cmd/webhook@sha256:00", "net-istio-cmd-webhook"],
  ["chrislusf/seaweedfs:4.00", "seaweedfs-4.00"],
  ["chrislusf/seaweedfs:4.44", undefined],
  ["localhost:5000/other/webhook", "webhook"],
  ["ghcr.io/kubeflow/not-executable:1", undefined],
  ["ghcr.io/kubeflow/my-kfp-driver:1", undefined],
])("%s runs the supplied %s", (image, name) => {
  const executables = ["kfp-driver", "webhook", "net-istio-cmd-webhook", "seaweedfs-4.00"];
  const folder = folderOf(Object.fromEntries([...executables, "not-executable"].map((each) => [each, ""])));
  for (const each of executables) chmodSync(join(folder, each), 0o755);
  const file = suppliedFor(image, folder);
  expect(file && basename(file)).toBe(name);
});

test.each([
  ["", "--port 80", "OWN --port 80"],
  ["/manager --elect", "", "OWN --elect"],
  ["sh -c", "true", "sh -c true"],
  ["/argo/exec emissary -- driver", "--type DAG", "/argo/exec emissary -- OWN --type DAG"],
  ["/argo/exec emissary -- /kfp/launch --", "sh -c true", "/argo/exec emissary -- /kfp/launch -- sh -c true"],
])("the command %j with the arguments %j becomes %j", (command, args, expected) => {
  const words = (text) => text.split(" ").filter(Boolean);
  const volumeMounts = [{ mountPath: "/argo" }, { mountPath: "/kfp" }];
  expect(commandFor({ command: words(command), args: words(args), volumeMounts }, "OWN")).toEqual(words(expected));
});

test.each([
  [join(ROOT, "stacks"), "is in the repository"],
  [join(ROOT, "nowhere"), "is not a folder"],
])("the folder %s is refused", (folder, message) => {
  vi.stubEnv("KUBEFLOW_SANDBOX_PROGRAMS", folder);
  expect(suppliedFolder).toThrow(message);
});
