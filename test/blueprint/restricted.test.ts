// The webhook's program runs here for real. Its answers are judged by the library's own copy of the Pod Security rules.
import { once } from "node:events";
import { request } from "node:https";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ObjectIndex } from "../../src/plan/object-index";
import { faultsOf } from "../../src/validate/faults";
import { podSecurityViolations } from "../../src/validate/pod-security";
import { privateCa } from "../support/certificates";
import { core, namespace, object } from "../support/objects";
import { blueprintOf, platform } from "../support/platform";
import { PODS } from "../support/pods";
import { ENFORCE, podsOfTemplates, RESTRICTED_PROFILE } from "../support/restricted";
import { folderOf, run, writeFiles } from "../support/run";
import { HAS_UPSTREAM, only } from "../support/upstream";

const HOST = "restricted-pod-defaults.kubeflow.svc";
const plain = { name: "plain", owner: "user@example.com" };
const small = (profiles, more = {}) =>
  only({ certManager: true, istio: true, gateway: true, profiles: { profiles }, ...more });
const filesOf = ({ secret }) => secret.stringData;

describe.skipIf(!HAS_UPSTREAM)("a profile that is labelled restricted", () => {
  let built, server, port, folder, ca;
  beforeAll(async () => {
    const profiles = { profiles: [RESTRICTED_PROFILE, plain] };
    built = platform({ components: { profiles, modelRegistry: { namespace: "strict" } } });
    ca = privateCa("kubeflow/tls", HOST);
    folder = folderOf({ ...built.get("ConfigMap/kubeflow/restricted-pod-defaults").data, ...filesOf(ca) });
    const env = {
      ...built.env("kubeflow/restricted-pod-defaults"),
      TLS_FOLDER: folder,
      PORT: "0",
      POD_IP: "127.0.0.1",
    };
    server = run([process.execPath, "server.cjs"], { cwd: folder, env });
    await once(server.child.stdout, "data");
    port = Number(/\d+/.exec(server.text.stdout));
  });
  afterAll(() => void server?.child.kill("SIGKILL"));

  const post = async (body) => {
    const options = { host: "127.0.0.1", port, servername: HOST, ca: ca.pem, method: "POST", agent: false };
    return (await once(request(options).end(body), "response"))[0];
  };
  const admitted = async (spec) => {
    const review = { apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview" };
    const answer: any = await json(await post(JSON.stringify({ ...review, request: { uid: "1", object: { spec } } })));
    expect(answer).toMatchObject({ ...review, response: { uid: "1", allowed: true, patchType: "JSONPatch" } });
    const pod = structuredClone({ spec });
    for (const { op, path, value } of JSON.parse(atob(answer.response.patch))) {
      const keys = path.split("/").slice(1);
      expect(op).toBe("add");
      keys.slice(0, -1).reduce((holder, key) => holder[key], pod)[keys.at(-1)] = value;
    }
    return pod.spec;
  };
  const refusals = (spec) => {
    const objects = [namespace("ns", { [ENFORCE]: "restricted" }), core("Pod", "ns/pod", { spec })];
    const entries = objects.map((each) => ({ object: each, component: "test" }));
    return podSecurityViolations(objects, new ObjectIndex(entries, built.blueprint.catalog.facts));
  };

  test("admits the pod of a notebook, and of every runtime, trial and viewer that is shipped", async () => {
    const pods = podsOfTemplates(built.objects);
    expect(pods.map(([id]) => id)).toContain("ConfigMap/trial-templates");
    expect(pods.length).toBeGreaterThan(25);
    for (const [id, spec] of pods) {
      expect(refusals(spec), id).not.toEqual([]);
      expect(refusals(await admitted(spec)), id).toEqual([]);
    }
    expect(faultsOf(built.blueprint)).toEqual([]);
  });

  test("gives a user only to a container that says nothing of its own", async () => {
    const contexts = [undefined, { runAsUser: 185 }, { runAsNonRoot: true }];
    const spec = await admitted({ containers: contexts.map((securityContext) => ({ securityContext })) });
    expect(spec.containers.map(({ securityContext }) => securityContext.runAsUser)).toEqual([1000, 185, undefined]);
    expect(spec.securityContext).toEqual({ fsGroup: 100 });
    const ofPod = await admitted({ securityContext: { runAsUser: 185 }, containers: [{}] });
    expect([ofPod.securityContext, ofPod.containers[0].securityContext.runAsUser]).toEqual([
      { runAsUser: 185 },
      undefined,
    ]);
  });

  test("leaves a pod that complies as it is, and overrules nothing that a pod asks for", async () => {
    const unset = /^(no (seccomp profile|runAsNonRoot)|privilege escalation|its capabilities kept|a bare init)/;
    for (const [name, , given] of PODS.filter(([name]) => !unset.test(name))) {
      const spec = JSON.parse(JSON.stringify(given));
      expect(await admitted(spec), name).toEqual(spec);
    }
  });

  test("the webhook outlives a bad request, and serves a renewed certificate with no restart", async () => {
    expect((await post("{")).resume().statusCode).toBe(400);
    ca = privateCa("kubeflow/tls", HOST);
    writeFiles(folder, filesOf(ca));
    expect(refusals(await admitted({ containers: [{ name: "main" }] }))).toEqual([]);
  });

  test("the webhook is called last, and only for restricted profiles", () => {
    const configurations = built.objects.filter(({ kind }) => kind === "MutatingWebhookConfiguration");
    const last = configurations.sort((left, right) => (left.metadata.name < right.metadata.name ? -1 : 1)).at(-1);
    expect(last.webhooks).toMatchObject([
      {
        clientConfig: { service: { name: "restricted-pod-defaults" } },
        namespaceSelector: {
          matchLabels: { [ENFORCE]: "restricted", "app.kubernetes.io/part-of": "kubeflow-profile" },
        },
      },
    ]);
    const torch = built.get("ClusterTrainingRuntime/torch-distributed");
    expect(JSON.stringify(torch)).not.toContain("runAs");
    expect(platform({ components: small([plain]) }).get("Deployment/kubeflow/restricted-pod-defaults")).toBeUndefined();
  });

  test("a runtime, a notebook or a workload that cannot run in a declared profile is named", () => {
    const pod = (securityContext) => ({ containers: [{ name: "node", image: "example.com/node:1", securityContext }] });
    const runtime = (name, context) => {
      const replicatedJobs = [{ name: "node", template: { spec: { template: { spec: pod(context) } } } }];
      return { metadata: { name }, spec: { template: { spec: { replicatedJobs } } } };
    };
    const runtimes = [
      runtime("bare", {}),
      runtime("root", { runAsUser: 0 }),
      runtime("rdma", { capabilities: { add: ["IPC_LOCK"] } }),
    ];
    const objects = ["strict", "plain"].flatMap((name) => [
      core("Pod", `${name}/root`, { spec: pod({ runAsUser: 0 }) }),
      object("kubeflow.org/v1", "Notebook", `${name}/root`, { spec: { template: { spec: pod({ runAsUser: 0 }) } } }),
    ]);
    const components = small([RESTRICTED_PROFILE, plain], { jobset: true, trainer: { runtimes } });
    const problems = faultsOf(blueprintOf({ components, overlays: { own: { objects } } })).map(
      ({ problem }) => problem,
    );
    expect(
      problems
        .map((each) => /of (\S+) .* `(\w+)`(?: in the profile (\w+))?/.exec(each)!.slice(1).join(" ").trim())
        .sort(),
    ).toEqual([
      "ClusterTrainingRuntime/rdma baseline plain",
      "ClusterTrainingRuntime/rdma restricted strict",
      "ClusterTrainingRuntime/root restricted strict",
      "Notebook/strict/root restricted strict",
      "Pod/strict/root restricted",
    ]);
  });

  test("needs cert-manager", () =>
    expect(() => blueprintOf({ components: small([RESTRICTED_PROFILE], { certManager: false }) })).toThrow(
      /certManager/,
    ));
});
