import { cpSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { openAdvisories } from "../../src/blueprint/advisories";
import { ownObjects } from "../../src/blueprint/blueprint";
import { upgradeStepsTo } from "../../src/blueprint/upgrade-steps";
import { Upstream } from "../../src/blueprint/upstream";
import { CATALOG } from "../../src/components";
import { prepare } from "../../src/components/base/standalone";
import { withOrWithoutMesh } from "../../src/components/gateway/provides";
import { PROGRAMS } from "../../src/components/pipelines/advisories";
import { pipelinesObjects } from "../../src/components/pipelines/source";
import { pipelines } from "../../src/components/pipelines/spec";
import { guardWebApp } from "../../src/components/pipelines/web-app-guard";
import { findObject, idOf, isReplacement, keyOf } from "../../src/manifest";
import { lockFor } from "../../src/releases";
import { lockDistribution } from "../../src/source/make-lock";
import { CHECKOUT } from "../../src/source/trees";
import { GATEWAY, passes } from "../support/mesh";
import { mentions, platform } from "../support/platform";
import { PRODUCTION } from "../support/production";
import { folderOf, writeFiles } from "../support/run";
import { HAS_UPSTREAM, only, releaseAt } from "../support/upstream";

const meshed = (ref, settings: any = true, rest = {}) =>
  platform({
    ...releaseAt(ref),
    components: only({ certManager: true, istio: true, gateway: true, pipelines: settings }),
    ...rest,
  });
const alone = (ref, settings: any = true, rest = {}) =>
  platform({ ...releaseAt(ref), preset: "pipelines", components: { pipelines: settings }, ...rest });
const tagsOf = ({ pod }) =>
  ["ml-pipeline", "workflow-controller", "seaweedfs"].map((name) =>
    pod(`kubeflow/${name}`).containers[0].image.replace(/.*:/, ""),
  );
const [OLD, NEW] = [
  ["2.16.1", "v3.7.18", "4.44"],
  ["2.17.0", "v4.0.10", "4.44"],
];
const versionIn = (objects) => findObject(objects, "ConfigMap", "pipeline-install-config")?.data.appVersion;
const IDS = PROGRAMS.flatMap(({ advisories }) => advisories.map(({ id }) => id));
const openIn = ({ blueprint }) => openAdvisories(blueprint).flatMap(({ ids }) => ids.filter((id) => IDS.includes(id)));

describe.skipIf(!HAS_UPSTREAM)("Pipelines' version", () => {
  describe.each([
    ["with profiles", meshed],
    ["with no mesh", alone],
  ])("%s", (_, build) => {
    test.each([
      ["26.03", undefined, OLD],
      ["26.03", "2.17", NEW],
      ["26.03.1", undefined, NEW],
      ["26.03.1", "2.16", OLD],
      ["master", undefined, NEW],
      ["master", "2.16", OLD],
    ])("%s and %s give %j", (ref, version, tags) => expect(tagsOf(build(ref, { version }))).toEqual(tags));

    test("2.17 leaves no advisory open", () => expect(openIn(build("26.03.1"))).toEqual([]));

    test("going to 2.17 removes and replaces nothing, and says what Argo 4 passes over", () => {
      const [before, after] = ["2.16", "2.17"].map((version) => build("26.03.1", { version }));
      const twinIn = ({ objects }, object) => objects.find((each) => keyOf(each) === keyOf(object));
      const lost = before.objects.filter((each) => !twinIn(after, each) || isReplacement(each, twinIn(after, each)));
      // A generated ConfigMap has the hash of its content in its name.
      expect(lost.map(idOf).filter((id) => !/^ConfigMap\/.*-\w{10}$/.test(id))).toEqual([]);
      const stepsTo = (to, from) => upgradeStepsTo(to.blueprint, (object) => twinIn(from, object));
      expect(stepsTo(after, before)).toMatchObject([{ fix: expect.stringContaining("`schedules`") }]);
      expect(stepsTo(before, after)).toEqual([]);
    });

    test("an outside database and store, a CA and a domain reach all of 2.17", () => {
      const database = { host: "db.example.com", username: "kfp", password: "secret", tls: true };
      const objectStore = { host: "s3.example.com", bucket: "runs", accessKey: "a", secretKey: "b" };
      const common = {
        trustedCa: PRODUCTION.trustedCa,
        clusterDomain: "corp.internal",
        storage: { className: "fast" },
        images: { registry: "reg.local", pullSecrets: ["pull"] },
        highAvailability: true,
      };
      const { objects, get } = build("26.03.1", { database, objectStore }, common);
      const own = objects.filter(({ metadata, data }) => metadata.namespace === "kubeflow" && !data?.["sync.py"]);
      const configured = own.filter(({ kind, metadata }) => kind === "Deployment" || /config/.test(metadata.name));
      expect(mentions(configured, /seaweedfs\.kubeflow|"mysqlHost":"mysql"|"image":"(?!reg\.local)/)).toEqual([]);
      const { spec } = parse(get("ConfigMap/kubeflow/workflow-controller-configmap").data.workflowDefaults);
      expect(Object.keys(spec).sort()).toEqual(["imagePullSecrets", "podSpecPatch"]);
    });

    test("`importFrom` reaches the server's own list", () => {
      const importing = (...importFrom) => build("26.03.1", { importFrom }).env("kubeflow/ml-pipeline");
      expect(importing("https://a.example.com")).not.toHaveProperty("PIPELINE_URL_ALLOW_HTTP");
      expect(importing("https://a.example.com:443", "http://b.example.com")).toMatchObject({
        PIPELINE_URL_ALLOWED_DOMAINS: "a.example.com,b.example.com",
        PIPELINE_URL_ALLOW_HTTP: "true",
      });
    });
  });

  test.each(["https://a.example.com:8443", "http://git.tools.svc", "http://git", "https://10.0.0.7"])(
    "refuses to import from %s, which 2.17 would not reach",
    (origin) =>
      expect(() => alone("26.03.1", { importFrom: ["https://a.example.com", origin] })).toThrow(
        /importFrom\[1\]: from 2.17/,
      ),
  );

  test.each([
    ["26.03", "2.17.0", "2.17.0"],
    ["26.03.1", undefined, "2.17.0"],
    ["26.03.1", 2.16, "2.16.1"],
  ])("its class on %s, with %s, has %s", (ref, version, expected) => {
    const { blueprint } = prepare(withOrWithoutMesh(pipelines), "test", { ...releaseAt(ref), version }, lockFor);
    expect(versionIn(ownObjects(blueprint))).toBe(expected);
    expect([blueprint.warnings, mentions(ownObjects(blueprint), /\$\(kfp-/)]).toEqual([[], []]);
  });

  test.each([
    ["26.03", "2.17"],
    ["26.03.1", undefined],
  ])("the whole platform of %s, with %s, runs 2.17 with no warning about it", (ref, version) => {
    const built = platform({ ...releaseAt(ref), components: { pipelines: { version } } });
    const warnings = built.blueprint.warnings.filter((line) => /pipeline|metadata|workflow|seaweed/i.test(line));
    expect([tagsOf(built), warnings, openIn(built)]).toEqual([NEW, [], []]);
  });

  test("refuses a version on a release whose own it does not know", () =>
    expect(() => meshed("v1.10.2", { version: "2.17" })).toThrow(/pipelines.version: .* has Pipelines 2.5.0/));

  describe("2.17 with profiles", () => {
    let built;
    beforeAll(() => void (built = meshed("26.03.1", { retention: { artifactDays: 30 } })));

    test("has the objects that master has for it", () => {
      const idsIn = (ref) => pipelinesObjects({}, new Upstream(CATALOG, lockFor(releaseAt(ref)))).map(idOf);
      const [ours, masters] = ["26.03.1", "master"].map(idsIn);
      expect(masters.filter((id) => !/^Application\/|applications.app.k8s.io/.test(id)).sort()).toEqual(ours.sort());
    });

    test("opens the two updates, which 2.16 has not", () => {
      const open = ({ objects, get }) =>
        ["/pipelines/a", "/pipelines/a/versions/b", "/runs/a"].map((path) => [
          passes(objects, get("Deployment/kubeflow/ml-pipeline"), 9888, `PATCH /apis/v2beta1${path}`),
          passes(objects, get("Deployment/kubeflow/ml-pipeline-ui"), 3000, `PATCH /pipeline/apis/v2beta1${path}`, {
            caller: GATEWAY,
          }),
        ]);
      expect(open(built).flat()).toEqual([true, true, true, true, false, false]);
      expect(open(meshed("26.03")).flat()).not.toContain(true);
    });

    test("has no init container that waits for a port", () =>
      expect(mentions(built.objects, /"wait-for-|alpine:3\.23/)).toEqual([]));

    test("leaves lifetimes and retries to each pipeline", () => {
      const { workflowDefaults } = built.get("ConfigMap/kubeflow/workflow-controller-configmap").data;
      expect(parse(workflowDefaults).spec).toEqual({});
    });

    test("keeps Workflows from the web app, and names the hole if a patch gives them back", () => {
      expect(JSON.stringify(built.get("ClusterRole/ml-pipeline-ui").rules)).not.toContain("workflows");
      const value = { apiGroups: ["argoproj.io"], resources: ["workflows"], verbs: ["get"] };
      const target = { kind: "ClusterRole", name: "ml-pipeline-ui" };
      const patches = [{ target, patch: [{ op: "add", path: "/rules/-", value }] }];
      expect(openIn(meshed("26.03.1", true, { patches }))).toEqual(["Pipelines-PR-14167"]);
    });
  });

  describe("on a fork", () => {
    /** A checkout that has only the Pipelines of 26.03.1, with these changes in its `example`. */
    function forkWith(changes, files = {}) {
      const [{ name, commit }] = lockFor(releaseAt("26.03.1")).repositories;
      const [checkout, path] = [folderOf(), "applications/pipeline"];
      cpSync(join(process.env.KUBEFLOW_MIRROR!, name, commit, path), join(checkout, path), { recursive: true });
      const own = { resources: ["../overlays", ...Object.keys(files)], ...changes };
      writeFiles(join(checkout, path, "own"), { "kustomization.yaml": own, ...files });
      writeFiles(join(checkout, "example"), { "kustomization.yaml": { resources: [`../${path}/own`] } });
      const entry = { repository: CHECKOUT.name, ref: CHECKOUT.ref, path: "example" };
      const isKnown = (overlay) => CATALOG.ownersOf(overlay).length > 0;
      const { lock } = lockDistribution({ entry, checkout, isSeparable: false, optional: [], isKnown });
      const upstream = new Upstream(CATALOG, lock);
      return (version?) => pipelinesObjects({ version }, upstream);
    }

    test("keeps the fork's version, and beside another version what it has added", () => {
      const extra = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "extra", namespace: "kubeflow" } };
      const objectsWith = forkWith({}, { "extra.yaml": extra });
      expect(versionIn(objectsWith())).toBe("2.16.1");
      const raised = objectsWith("2.17");
      expect([versionIn(raised), findObject(raised, "ConfigMap", "extra")]).toEqual(["2.17.0", extra]);
    });

    test("refuses to drop what it has changed or removed", () => {
      const removal = JSON.stringify({ $patch: "delete", apiVersion: "v1", kind: "Service", metadata: { name: "a" } });
      const objectsWith = forkWith({
        replicas: [{ name: "ml-pipeline-ui", count: 3 }],
        patches: [{ target: { kind: "Service", name: "seaweedfs" }, patch: removal }],
      });
      expect(findObject(objectsWith("2.16"), "Deployment", "ml-pipeline-ui")?.spec.replicas).toBe(3);
      expect(() => objectsWith("2.17")).toThrow(/pipelines.version: .*Service\/kubeflow\/seaweedfs/);
      expect(() => objectsWith("2.17")).toThrow("Deployment/kubeflow/ml-pipeline-ui");
    });
  });

  test("a web app of 2.18 rolls, and needs no signing key", () => {
    const guarded = (tag) => {
      const objects = pipelinesObjects({}, new Upstream(CATALOG, lockFor(releaseAt("26.03.1"))));
      const { spec } = findObject(objects, "Deployment", "ml-pipeline-ui")!;
      const [app] = spec.template.spec.containers;
      [spec.strategy, app.image] = [{ type: "Recreate" }, `ghcr.io/kubeflow/kfp-frontend:${tag}`];
      app.env.push({ name: "TENSORBOARD_PROXY_SIGNING_SECRET", value: "given" });
      guardWebApp(objects, { isKeyShared: false, isSingleUser: false });
      return [spec.strategy?.type, ...app.env.map(({ name }) => name).filter((name) => /SIGNING/.test(name))];
    };
    expect(guarded("2.18.0")).toEqual([undefined]);
    expect(guarded("2.17.0")).toEqual(["Recreate", "TENSORBOARD_PROXY_SIGNING_SECRET"]);
  });
});
