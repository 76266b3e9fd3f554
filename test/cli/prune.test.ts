// prune.sh with a kubectl of the test's own. test/cluster/api/exports.test.ts runs it against an API server.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CATALOG } from "../../src/components";
import { pruningFiles } from "../../src/report/export/pruning";
import { object } from "../support/objects";
import { folderOf, run } from "../support/run";

const RBAC = "rbac.authorization.k8s.io/v1";
const KUBECTL = `#!/bin/sh
case "$*" in
  api-resources*) printf '%s\\n' "rolebindings ${RBAC} true RoleBinding" "profiles kubeflow.org/v1 false Profile" ;;
  "get profile.kubeflow.org "*) echo profile.kubeflow.org/team ;;
  get*) cat live ;;
  delete*/) exit 1 ;;
  delete*) echo "\${5#*/}" ;;
esac`;

/** `live` has the export that each RoleBinding of the cluster names. The script is that of the export `ml`. */
async function prune(wanted: string[], live: Record<string, string>) {
  const objects = wanted.map((id) => object(RBAC, "RoleBinding", id));
  const lines = Object.entries(live).map(([id, name]) => `RoleBinding ${RBAC} ${name} ${id}\n`);
  const folder = folderOf({
    ...Object.fromEntries(pruningFiles(objects, CATALOG, "ml")),
    live: lines.join(""),
    kubectl: KUBECTL,
  });
  chmodSync(join(folder, "kubectl"), 0o755);
  const { status, stdout } = await run(["sh", join(folder, "prune.sh")], {
    env: { PATH: `${folder}:${process.env.PATH}` },
  });
  return { status, deleted: stdout.trim() };
}

test("a team that writes another export's name on an object keeps nobody's access", async () => {
  const live = { "kubeflow/server": "ml", "team/stays": "forged", "team/leaver": "ml" };
  expect(await prune(["kubeflow/server", "team/stays"], live)).toEqual({ status: 0, deleted: "leaver" });
});

test("an object that cannot be deleted fails the script only after the rest have gone", async () => {
  const live = { "kubeflow/server": "ml", "team/ ": "ml", "team/leaver": "ml" };
  expect(await prune(["kubeflow/server"], live)).toEqual({ status: 1, deleted: "leaver" });
});

test.each(["kubeflow/stays", "team/stays"])("an export of only %s deletes nothing under another's name", async (id) =>
  expect(await prune([id], { [id]: "old", "kubeflow/server": "ml" })).toEqual({ status: 1, deleted: "" }),
);
