import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { MOST_BYTES, toMarkdown } from "../../src/report/diff/markdown";
import { core, definition, deployment, namespace, object, widget } from "../support/objects";
import { command, fileOf, folderOf, succeed } from "../support/run";
import { HAS_UPSTREAM, nextRelease, only, RELEASE } from "../support/upstream";

const secret = (value) => core("Secret", "a/s", { stringData: { token: value } });
const app = deployment("a/app", { volumes: [{ secret: { secretName: "s" } }] });
const objects = [widget("a/w"), definition(), namespace("a"), secret("hunter2"), app];
const configOf = (own, rest = {}) => fileOf({ components: only({}), overlays: { own: { objects: own } }, ...rest });
const output = async (...args) => (await succeed(command(args))).stdout;
const outsideFolds = (markdown) => markdown.replace(/<\/summary>[^]*?<\/details>/g, "");

describe("diff", () => {
  test("puts risky changes first, and shows no secret", async () => {
    const moved = deployment("a/app", {}, { other: "yes" });
    moved.spec.selector = { matchLabels: { other: "yes" } };
    const markdown = await output(
      "diff",
      configOf(objects),
      configOf([definition(), namespace("a"), secret("swordfish"), moved]),
    );
    expect(markdown).toMatch(
      /<summary>Deletes[^]*\*\*delete\*\* `Widget\/a\/w`[^]*\*\*replace\*\* `Deployment\/a\/app`[^]*Other objects[^]*! data.token: \(secret\)/,
    );
    expect(markdown).not.toMatch(/hunter2|swordfish/);
  });

  test("reads the base's own copy of a file that both name", async () => {
    const checkout = (value) =>
      folderOf({
        "config.yaml": { components: only({}), overlays: { own: { path: "own.yaml" } } },
        "own.yaml": core("ConfigMap", "c", { data: { value } }),
      });
    const base = checkout("old");
    const { stdout } = await command(["diff", join(base, "config.yaml"), "config.yaml", "--base-dir", base], {
      cwd: checkout("new"),
    });
    expect(stdout).toContain('- data.value: "old"');
  });

  test("keeps a user's text inside its fence", async () => {
    const map = (value) => configOf([core("ConfigMap", "c", { data: { value } })]);
    expect(await output("diff", map("a\n"), map("```\n<script>\n"))).toMatch(
      / {2}````diff\n[^]*\+ {3}<script>\n {2}````\n\n<\/details>\n$/,
    );
  });

  test("fits a comment however many objects and people change, and --full leaves nothing out", () => {
    const changes = Array.from({ length: 5000 }, (_, at) => ({
      ...{ id: `Role/é/${at}`, component: "a", action: "update" as const },
      ...{ risks: [], labelsOnly: false, lines: ["+ x"] },
    }));
    const access = changes.map(({ id }) => id.repeat(300));
    const diff = {
      versions: [],
      steps: [],
      advisories: [],
      settings: [],
      risks: { data: [], access, restarts: [] },
      changes,
    };
    expect(Buffer.byteLength(toMarkdown(diff))).toBeLessThanOrEqual(MOST_BYTES);
    expect(toMarkdown(diff)).toContain("more changes do not fit");
    expect(toMarkdown(diff, true)).toContain("`Role/é/4999`");
    expect(toMarkdown(diff, true)).not.toContain("do not fit");
  });

  test("folds labels away, unless they grant something", async () => {
    const labelled = (value) => [
      namespace("a", { "app.kubernetes.io/part-of": value }),
      core("ConfigMap", "a/c", { metadata: { labels: { team: value } } }),
    ];
    expect(await output("diff", configOf(labelled("a")), configOf(labelled("b")))).toMatch(
      /Other objects: 1[^]*`Namespace\/a`[^]*Labels alone: 1[^]*`ConfigMap\/a\/c`/,
    );
  });

  test("does not fold away a pod's label that a policy may select", async () => {
    const named = (name) => [namespace("a"), deployment("a/app", {}, { "app.kubernetes.io/name": name })];
    expect(await output("diff", configOf(named("a")), configOf(named("b")))).not.toContain("Labels alone");
  });

  test.each([
    [{ protectData: false }, "`protectData` goes from `true` to `false`. Any later run"],
    [{ adopt: true }, "`adopt` goes from `false` to `true`"],
    [{ allowDelete: ["Profile/a"] }, '`allowDelete` goes from unset to `["Profile/a"]`'],
    [{ kubeconfig: "hunter2" }, "`kubeconfig` changes"],
  ])("%j changes no object, and counts", async (setting, sentence) => {
    const markdown = await output("diff", configOf(objects), configOf(objects, setting));
    expect(markdown).toContain("## Kubeflow: only settings change");
    expect(markdown).toContain(sentence);
    expect(markdown).not.toContain("hunter2");
  });

  test("so does another cluster in a stack's file", async () => {
    const stack = (context) => fileOf({ config: { "kubeflow:components": only({}), "kubernetes:context": context } });
    expect(await output("diff", stack("staging"), stack("production"))).toContain("`kubernetes:context` changes");
  });
});

describe.skipIf(!HAS_UPSTREAM)("diff on the platform", () => {
  const changes = async (base, head) =>
    JSON.parse(
      await output("diff", fileOf({ ...RELEASE, ...base }), "--config", fileOf({ ...RELEASE, ...head }), "--json"),
    ).changes;

  test("a one-line change is one object", async () => {
    const patches = [{ target: { kind: "Deployment", name: "ml-pipeline" }, patch: { spec: { replicas: 2 } } }];
    expect(await changes({}, { patches })).toMatchObject([
      { id: "Deployment/kubeflow/ml-pipeline", lines: ["+ spec.replicas: 2"] },
    ]);
  });

  test("a changed password is seen and not shown", async () => {
    const login = (password) => ({ components: { dex: { users: [{ email: "a@example.com", password }] } } });
    const found = await changes(login("hunter2"), login("swordfish"));
    expect(found.map(({ id }) => id)).toEqual(["Deployment/auth/dex", "Secret/auth/dex-passwords"]);
    expect(JSON.stringify(found)).not.toMatch(/hunter2|swordfish/);
  });

  const summary = async (base, head) =>
    outsideFolds(await output("diff", fileOf({ ...RELEASE, ...base }), fileOf({ ...RELEASE, ...head })));

  test("a rotation is named, with the pods that it takes down", async () => {
    const rotated = (rotation) => ({ components: { katib: { databasePassword: { rotation } } } });
    const text = await summary(rotated(1), rotated(2));
    expect(text).toContain("`components.katib.databasePassword` has another `rotation`");
    expect(text).toMatch(/Down until the new pod is ready: `katib-mysql`[^]*Restarted in `katib`: `katib-db-manager`/);
  });

  test("a team that leaves is named with what goes, and so is each person's access", async () => {
    const [vision, ads] = ["vision", "ads"].map((name) => ({ name, owner: `${name}@example.com` }));
    const teams = (...profiles) => ({ components: { profiles: { profiles } } });
    const bo = (role) => ({ contributors: [{ email: "bo@example.com", role }] });
    const [base, head] = [teams({ ...vision, ...bo("edit") }, ads), teams({ ...ads, ...bo("admin") })];
    const text = await summary(base, head);
    expect(text).toMatch(
      /`Profile\/vision` is deleted, with its namespace and all its notebooks, volumes.*`up` refuses/,
    );
    expect(text).toContain("`bo@example.com` gains `kubeflow-admin in ads`; loses `kubeflow-edit in vision`.");
    expect(text).toContain("`vision@example.com` loses `owner of vision`.");
    expect(await summary(base, { ...head, allowDelete: ["Profile/vision"] })).toContain("`allowDelete` consents.");
  });

  test("every gain of access is named, and the worst loss comes first", async () => {
    const subjects = [{ kind: "ServiceAccount", name: "robot", namespace: "default" }];
    const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "kubeflow-admin" };
    const binding = object("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "robot", { subjects, roleRef });
    const components = {
      kserve: false,
      knative: false,
      katib: false,
      profiles: { profiles: [], admins: ["ops@example.com"] },
    };
    const text = await summary(
      {},
      { components, overlays: { own: { objects: [binding] } }, storage: { className: "fast" } },
    );
    expect(text).toContain("`ops@example.com` gains `admin of every profile`.");
    expect(text).toContain("`ServiceAccount/default/robot` gains `kubeflow-admin in every namespace`.");
    expect(text).toMatch(/### Data at risk\s+- `Profile\/kubeflow-user-example-com` is deleted/);
    expect(text).toMatch(/mysql-pv-claim` cannot change its class.*whatever `allowDelete` says/);
  });

  test("a release upgrade opens with Istio's jump, and fits a comment with its details folded", async () => {
    const markdown = await output("diff", fileOf(RELEASE), fileOf(nextRelease()));
    const lines = outsideFolds(markdown).split("\n");
    expect(lines.length).toBeLessThanOrEqual(150);
    expect(lines.slice(0, 20)).toContain("| `istio` | `1.28.10` | `1.30.10` | **More than one minor version** |");
    expect(lines.filter((line) => line.startsWith("### "))).toEqual(
      ["Steps for you", "Data at risk", "Access", "Restarts and downtime", "Open advisories"].map(
        (title) => `### ${title}`,
      ),
    );
    expect(markdown).toContain("istiod goes from 1.28.10 to 1.30.10, and its makers support one minor version");
    expect(markdown.length).toBeLessThanOrEqual(65_536);
    expect(markdown).toMatch(/\*\*replace\*\* `Deployment\/kubeflow-system\/jobset-controller-manager`/);
    expect(markdown).toMatch(/! schema: \d+ fields added/);
    expect(markdown).not.toMatch(/\*\*delete\*\* `(CustomResourceDefinition\/profiles|PersistentVolumeClaim|Profile)/);
  });
});
