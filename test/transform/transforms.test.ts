import { describe, expect, test } from "vitest";
import { addChecksums } from "../../src/transform/checksum";
import { dropDescriptions } from "../../src/transform/descriptions";
import { applyDomain } from "../../src/transform/domain";
import { applyImages } from "../../src/transform/images";
import { dropAutoscaledReplicas, normalise } from "../../src/transform/normalise";
import { core, definition, deployment, object, webhook } from "../support/objects";

describe("normalise", () => {
  test("drops what controllers own, and nulls", () => {
    const role = object("rbac.authorization.k8s.io/v1", "ClusterRole", "r", {
      metadata: { annotations: {}, creationTimestamp: null },
      aggregationRule: {},
      rules: [],
      status: {},
    });
    expect(normalise(role)).toEqual({
      apiVersion: role.apiVersion,
      kind: role.kind,
      metadata: { name: "r" },
      aggregationRule: {},
    });
    expect(normalise(core("Secret", "a/s", { data: {} }))).not.toHaveProperty("data");
    expect(normalise(object(role.apiVersion, "Role", "a/r", { rules: [] }))).not.toHaveProperty("rules");
    expect(normalise(webhook("w", "a/b", "/pods", { caBundle: "Cg==" })).webhooks[0].clientConfig).toEqual({
      service: { namespace: "a", name: "b" },
    });
    expect(normalise(webhook("w", "a/b", "/pods")).webhooks[0].clientConfig.caBundle).toBe("Q0E=");
  });

  test("drops replicas only under an autoscaler", () => {
    const [scaled, fixed] = ["a/scaled", "a/fixed"].map((id) =>
      object("apps/v1", "Deployment", id, { spec: { replicas: 2 } }),
    );
    dropAutoscaledReplicas([
      scaled,
      fixed,
      object("autoscaling/v2", "HorizontalPodAutoscaler", "a/h", {
        spec: { scaleTargetRef: { kind: "Deployment", name: "scaled" } },
      }),
    ]);
    expect(scaled.spec.replicas).toBeUndefined();
    expect(fixed.spec.replicas).toBe(2);
  });
});

test("a changed ConfigMap changes the template of just the pods that read it", () => {
  const templates = (value) => {
    const [reader, other] = ["c", "d"].map((name) => deployment(`a/${name}`, { volumes: [{ configMap: { name } }] }));
    addChecksums(
      [reader, other],
      [core("ConfigMap", "a/c", { data: { value } }), core("ConfigMap", "a/d", { data: { value: "same" } })],
      (each) => each,
    );
    return [reader, other].map(({ spec }) => JSON.stringify(spec.template));
  };
  expect(templates("1").map((template, at) => template === templates("2")[at])).toEqual([false, true]);
});

test("dropping descriptions keeps a field that is called description", () => {
  const schema = {
    description: "x",
    properties: {
      description: { description: "x", default: { description: "kept" } },
      list: { items: { description: "x" } },
    },
  };
  dropDescriptions([definition("Widget", { versions: [{ schema: { openAPIV3Schema: schema } }] })]);
  expect(schema).toEqual({ properties: { description: { default: { description: "kept" } }, list: { items: {} } } });
});

test("names follow the cluster's domain, and principals the trust domain", () => {
  const map = core("ConfigMap", "a/c", {
    data: {
      dns: "a.b.svc.cluster.local:80",
      principal: "cluster.local/ns/a/sa/b",
      lookalike: "my-cluster.local cluster.local.example.com",
    },
  });
  applyDomain([map], "corp.internal", "mesh.example");
  expect(map.data).toEqual({
    dns: "a.b.svc.corp.internal:80",
    principal: "mesh.example/ns/a/sa/b",
    lookalike: "my-cluster.local cluster.local.example.com",
  });
});

describe("images", () => {
  const digest = `@sha256:${"a".repeat(64)}`;
  const moved = (image, images) => {
    const pod = deployment("a/b", { containers: [{ image }] });
    const { problems } = applyImages([pod], { registry: "reg.local:5000/kf", ...images });
    return problems[0] ?? pod.spec.template.spec.containers[0].image;
  };

  test.each([
    ["mysql:8.4", {}, "reg.local:5000/kf/library/mysql:8.4"],
    ["busybox", {}, "reg.local:5000/kf/library/busybox"],
    ["kserve/agent:v1", {}, "reg.local:5000/kf/kserve/agent:v1"],
    ["localhost:5000/a/b:1", {}, "reg.local:5000/kf/a/b:1"],
    [`gcr.io/a/b:1${digest}`, {}, `reg.local:5000/kf/a/b:1${digest}`],
    ["reg.local:5000/kf/own:1", {}, "reg.local:5000/kf/own:1"],
    ["mysql:8.4", { overrides: { "docker.io/library/mysql": "other.io:443/db" } }, "other.io:443/db:8.4"],
    [
      "mysql:8.4",
      { overrides: { mysql: "other.io/all", "mysql:8.4": "other.io/db:9" } },
      expect.stringContaining("images.overrides.mysql: no image"),
    ],
    ["mysql:8.4", { overrides: { "mysql:8.4": "other.io/db:9" } }, "other.io/db:9"],
    [
      "mysql:8.4",
      { overrides: { mysq: "other.io/db" } },
      expect.stringContaining('Did you mean "docker.io/library/mysql"?'),
    ],
  ])("%s with %j", (image, images, expected) => expect(moved(image, images)).toEqual(expected));

  test("are found in variables, arguments and embedded files, and links are left alone", () => {
    const pod = deployment("a/b", {
      containers: [
        { env: [{ name: "A_IMAGE", value: "a/b:1" }], args: ["--executor-image", "c/d:1", "--solver-image=e/f:1"] },
      ],
    });
    const data = {
      "x.json": '{"image" : "g/h:1"}',
      "y.yaml": "options:\n- ghcr.io/i/j:1\nsee: https://ghcr.io/i/j\nimage: $VARIABLE\n",
      cacheImage: "k",
    };
    const map = core("ConfigMap", "a/c", { data });
    expect(
      applyImages([pod, map], { registry: "r.io" })
        .moves.map(({ target }) => target)
        .sort(),
    ).toEqual(["a/b:1", "c/d:1", "e/f:1", "g/h:1", "i/j:1", "library/k"].map((name) => `r.io/${name}`));
    expect(map.data["y.yaml"]).toBe("options:\n- r.io/i/j:1\nsee: https://ghcr.io/i/j\nimage: $VARIABLE\n");
  });

  test("an override's result does not exempt an upstream image of the same name", () => {
    const pods = ["mysql:8.0", "mysql:8.4"].map((image) => deployment("a/b", { containers: [{ image }] }));
    applyImages(pods, { registry: "r.io", overrides: { "mysql:8.0": "mysql:8.4" } });
    expect(pods.map(({ spec }) => spec.template.spec.containers[0].image)).toEqual([
      "mysql:8.4",
      "r.io/library/mysql:8.4",
    ]);
  });

  test("two that would become one are refused", () => {
    const pod = deployment("a/b", { containers: [{ image: "quay.io/a/b:1" }, { image: "ghcr.io/a/b:1" }] });
    expect(applyImages([pod], { registry: "r.io" }).problems).toEqual([
      expect.stringContaining("would both become r.io/a/b:1"),
    ]);
  });
});
