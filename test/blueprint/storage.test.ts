import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { fill, filtered, placeholder } from "../../src/manifest";
import { applyStorageClass } from "../../src/transform/storage-class";
import { deployment, object } from "../support/objects";
import { platform } from "../support/platform";
import { folderOf, run, succeed } from "../support/run";
import { HAS_UPSTREAM, only, releaseAt } from "../support/upstream";

const storage = { className: "fast" };
const mesh = (components) => only({ certManager: true, istio: true, gateway: true, ...components });
const withPipelines = (pipelines = {}, rest = {}) => platform({ components: mesh({ pipelines }), ...rest });
const alone = (pipelines = {}, rest = {}) => platform({ preset: "pipelines", components: { pipelines }, ...rest });
const valuesOf = ({ env }) => Object.fromEntries(env.map(({ name, value }) => [name, value]));

describe("storage.className", () => {
  test("reaches the templates of claims, but for those that name a class or whose object it would replace", () => {
    const claim = (spec = {}) => ({ spec });
    const pod = (template) => ({ volumes: [{ name: "v", ephemeral: { volumeClaimTemplate: template } }] });
    const claims = [claim(), claim(), claim(), claim({ storageClassName: "own" }), claim()] as any[];
    const policies = { volumeClaimPolicies: [{ templates: [claims[2]] }] };
    const objects = [
      deployment("a/app", pod(claims[0])),
      object("argoproj.io/v1alpha1", "WorkflowTemplate", "a/flow", { spec: { volumeClaimTemplates: [claims[1]] } }),
      object("trainer.kubeflow.org/v1alpha1", "TrainingRuntime", "a/run", { spec: { template: { spec: policies } } }),
      deployment("a/own", pod(claims[3])),
      object("batch/v1", "Job", "a/job", { spec: { template: { spec: pod(claims[4]) } } }),
    ];
    applyStorageClass(objects, "fast");
    expect(claims.map(({ spec }) => spec.storageClassName)).toEqual(["fast", "fast", "fast", "own", undefined]);
  });

  test.skipIf(!HAS_UPSTREAM).each([
    ["with profiles", withPipelines],
    ["alone", alone],
  ])("is the default for a pipeline's workspace %s, beside the image's own settings", async (_, render) => {
    const { initContainers, containers } = render({}, { storage, images: { registry: "reg.local" } }).pod(
      "kubeflow/ml-pipeline",
    );
    const [[writer], [server]] = [initContainers, containers];
    const shipped = { DBConfig: { ConMaxLifeTime: "1s" }, CacheEnabled: "true" };
    const folder = folderOf({ "shipped.json": shipped });
    const [from, to] = writer.command.slice(-2);
    const command = [...writer.command.slice(0, -2), "shipped.json", "amended.json"] as [string];
    await succeed(run(command, { cwd: folder, env: valuesOf(writer) }));
    expect(JSON.parse(readFileSync(join(folder, "amended.json"), "utf8"))).toEqual({
      ...shipped,
      Workspace: { VolumeClaimTemplateSpec: { accessModes: ["ReadWriteOnce"], storageClassName: "fast" } },
    });
    const mount = server.volumeMounts.find(({ mountPath }) => mountPath === from);
    expect(from).toBe("/config/config.json");
    expect(`${writer.volumeMounts.find(({ name }) => name === mount.name).mountPath}/${mount.subPath}`).toBe(to);
    expect(writer.image).toBe(server.image);
  });

  test.skipIf(!HAS_UPSTREAM)("reaches the claim of each of Katib's algorithms", () => {
    const { get } = platform({ storage, components: mesh({ katib: true }) });
    const { suggestions } = parse(get("ConfigMap/kubeflow/katib-config").data["katib-config.yaml"]).runtime;
    const claims = Object.fromEntries(suggestions.map((each) => [each.algorithmName, each.persistentVolumeClaimSpec]));
    expect(claims.pbt).toMatchObject({ accessModes: ["ReadWriteMany"] });
    expect(new Set(Object.values<any>(claims).map((claim) => claim.storageClassName))).toEqual(new Set(["fast"]));
  });
});

describe.skipIf(!HAS_UPSTREAM)("the bundled store", () => {
  test.each([
    [undefined, 409],
    ["5Gi", 102],
    ["20Mi", 1],
    ["2Ti", 1024],
  ])("of size %s has volumes of %i MiB, as many as fit", (objectStoreSize, mebibytes) =>
    expect(alone({ objectStoreSize }).pod("kubeflow/seaweedfs").containers[0].args.slice(-2)).toEqual([
      "-volume.max=0",
      `-master.volumeSizeLimitMB=${mebibytes}`,
    ]),
  );

  test("gets the size of its volumes from a size that is an Output", () =>
    expect(fill(`-size=${filtered(placeholder("a"), "fiftiethInMebibytes")}`, new Map([["a", "5Gi"]]))).toBe(
      "-size=102",
    ));
});

describe.skipIf(!HAS_UPSTREAM)("retention.artifactDays", () => {
  const retention = { artifactDays: 30 };
  const JOB = "CronJob/kubeflow/ml-pipeline-retention";

  test.each([
    ["with profiles", withPipelines],
    ["alone", alone],
  ])("%s, deletes where runs write, after the cache has forgotten its tasks", (_, render) => {
    const { get, pod } = render({ retention });
    const { metadata, spec } = get(JOB).spec.jobTemplate.spec.template;
    const [job] = spec.containers;
    const argo = parse(get("ConfigMap/kubeflow/workflow-controller-configmap").data.artifactRepository);
    expect(job.command.slice(3)).toEqual([`${argo.s3.keyFormat.split("/")[0]}/`, "v2/artifacts/"]);
    expect(valuesOf(job)).toMatchObject({ BUCKET: argo.s3.bucket, KEEP_SECONDS: String(30 * 86400) });
    expect(metadata.labels["sidecar.istio.io/inject"]).toBe("false");
    expect(get("Service/kubeflow/seaweedfs").spec.ports).toContainEqual(expect.objectContaining({ port: 8333 }));
    expect(valuesOf(pod("kubeflow/mysql").containers[1]).KEEP_SECONDS).toBe(String(15 * 86400));
  });

  test("is off unless it is set", () => {
    const { get, pod } = alone();
    expect(get(JOB)).toBeUndefined();
    expect(pod("kubeflow/mysql").containers).toHaveLength(1);
  });

  test.each([
    [{ objectStore: { host: "s3.amazonaws.com", bucket: "runs" } }, "lifecycle rule"],
    [{ objectStore: { host: "storage.googleapis.com", bucket: "runs" } }, "lifecycle rule"],
    [{ database: { host: "db.example.com", username: "u", password: "p" } }, "needs the bundled database"],
    [{ retention: { artifactDays: 0 } }, "1"],
  ])("is refused with %j", (settings, advice) =>
    expect(() => alone({ retention, ...settings })).toThrow(new RegExp(`retention.artifactDays: .*${advice}`)),
  );

  test("is refused on a release with MinIO", () =>
    expect(() => withPipelines({ retention }, releaseAt("v1.10.2"))).toThrow("store is not SeaweedFS"));
});
