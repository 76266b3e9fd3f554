import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ROOT } from "../../../stacks/local/shell";
import { CONTROLLERS, Lab } from "../../support/lab";
import { core, deployment } from "../../support/objects";
import { folderOf, run, succeed } from "../../support/run";
import { RELEASE } from "../../support/upstream";

const LAST_RELEASE = "edd2351";
let lab: Lab;

const useLibraryAt = (root) =>
  lab.useProgram(`module.exports = require(${JSON.stringify(join(root, "dist/stacks"))});`);
const secrets = async () =>
  (await lab.list("secrets --all-namespaces")).map(({ metadata, data }) => [metadata.name, data]);

beforeAll(async () => {
  const folder = folderOf();
  await succeed(run(["git", "archive", `--output=${folder}/source.tar`, LAST_RELEASE], { cwd: ROOT }));
  await succeed(run(["tar", "-xf", "source.tar"], { cwd: folder }));
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  await succeed(run(["npm", "run", "build"], { cwd: folder }));
  // The last release cannot get past a real mesh, so Istio is stood in for.
  lab = await Lab.start(CONTROLLERS.platform);
  useLibraryAt(folder);
  await lab.up({
    ...RELEASE,
    crdDescriptions: false,
    gateway: { hostname: "ml.example.com", tls: { issuer: { name: "kubeflow-self-signing-issuer" } } },
    images: { pullSecrets: ["login"] },
    components: { modelRegistry: true },
    overlays: { own: { objects: [core("ConfigMap", "settings-2b4f5g6h7k"), deployment("default/mysql")] } },
  });
});
afterAll(() => lab?.stop());

test("a stack of the last release moves to this one with no replaced object and the same credentials", async () => {
  const before = { uids: await lab.census(), secrets: await secrets(), outputs: await lab.outputs() };
  useLibraryAt(ROOT);
  await succeed(lab.pulumi("preview"));
  await lab.up();
  expect(lab.failedWrites()).toEqual([]);
  expect(lab.writes(["delete"])).toEqual([]);
  expect(await lab.census()).toMatchObject(before.uids);
  expect(await secrets()).toEqual(before.secrets);
  expect(await lab.outputs()).toEqual(before.outputs);
  expect((await lab.get("deployment istiod -n istio-system")).spec.template.spec.containers[0].image).toMatch(
    /^docker.io\/istio\//,
  );
});
