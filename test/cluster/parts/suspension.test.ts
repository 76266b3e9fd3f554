import { expect, test } from "vitest";
import { eventually } from "../../rig/lab";
import { step } from "../../rig/world";
import { email } from "../../support/curl";
import { core, object } from "../../support/objects";
import { addInDashboard, expectMembers, fillVolume, installed, lab, may, meshOf, stackOf, volumeOf } from "./teams";

const SUSPENDED = { speech: { suspend: true, contributors: [{ email: email("bo"), role: "admin" }] } };
const subjects = [
  { kind: "ServiceAccount", name: "ci", namespace: "speech" },
  { kind: "Group", name: "system:serviceaccounts:default" },
];

const tokenOf = async (account) => (await lab.kubectl(`create token ${account}`)).trim();

async function curlStatus(...args) {
  const curl = ["curl", "--silent", "--noproxy", "*", "--output", "/dev/null", "--write-out", "%{http_code}"];
  return Number((await lab.inside([...curl, ...args])).stdout);
}

/** What the API server answers to the holder of a token who asks for the team's Secrets. */
async function statusWithToken(token) {
  const { server } = JSON.parse(await lab.kubectl("config view --minify -o json")).clusters[0].cluster;
  const url = `${server}/api/v1/namespaces/speech/secrets`;
  return curlStatus("--insecure", "--header", `authorization: Bearer ${token}`, url);
}

async function keyOf(home) {
  const { data } = await eventually("a key", () => lab.get(`secret mlpipeline-minio-artifact -n ${home}`));
  return [data.accesskey, data.secretkey].map(atob).join(":");
}

/** There is no such object, so a key that may read the folder gets 404. */
async function statusWithKey(key, home) {
  const { clusterIP } = (await lab.get("service seaweedfs -n kubeflow")).spec;
  const url = `http://${clusterIP}:8333/mlpipeline/private-artifacts/${home}/none`;
  return eventually("the store", () => curlStatus("--aws-sigv4", "aws:amz:us-east-1:s3", "--user", key, url));
}

test("a suspension ends everybody's access but the administrators', and the team can come back", async () => {
  await lab.from(installed);
  const since = lab.mark();
  const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "kubeflow-admin" };
  await lab.apply([
    core("ServiceAccount", "speech/ci"),
    object("rbac.authorization.k8s.io/v1", "RoleBinding", "speech/ci", { roleRef, subjects }),
  ]);
  await addInDashboard("speech", "sam", "guest");
  const volume = await fillVolume("speech");
  const [editor, ...others] = await Promise.all(
    ["default-editor -n speech", "ci -n speech", "default -n default"].map(tokenOf),
  );
  const accounts = () => Promise.all(others.map(statusWithToken));
  const [key, othersKey] = [await keyOf("speech"), await keyOf("ads")];
  expect([await statusWithToken(editor), ...(await accounts())]).toEqual([200, 200, 200]);
  expect(await statusWithKey(key, "speech")).toBe(404);

  await step("people and the accounts that the team has bound are refused", async () => {
    await lab.up(stackOf(SUSPENDED));
    expect(await accounts()).toEqual([403, 403]);
    await expectMembers("speech", ["ops admin", "system:nobody admin"]);
    const mayList = await Promise.all(["sam", "guest", "ops"].map((user) => may(user, "list pods", "speech")));
    expect(mayList).toEqual([false, false, true]);
    expect(await meshOf("speech")).not.toMatch(/sam@|bo@/);
    expect((await lab.get("authorizationpolicy suspended -n speech")).spec.action).toBe("DENY");
  });

  await step("its storage key is refused, while another team's works", async () => {
    expect(await lab.get("secret mlpipeline-minio-artifact -n speech")).toBeNull();
    expect(await lab.get("configmap kfp-launcher -n speech")).not.toBeNull();
    expect([await statusWithKey(key, "speech"), await statusWithKey(othersKey, "ads")]).toEqual([403, 404]);
  });

  await step("its notebooks' tokens end, and its volume stays", async () => {
    await eventually("the account", () => lab.get("serviceaccount default-editor -n speech"));
    expect((await lab.tryKubectl("create token default-editor -n speech")).stderr).toContain("is suspended");
    await eventually("the token to end", async () => (await statusWithToken(editor)) === 401, 60);
    expect(await volumeOf("speech")).toEqual(volume);
  });

  await step("with their binding as it was, the accounts get in, until the next run", async () => {
    await lab.kubectl(["patch", "rolebinding", "ci", "-n", "speech", "-p", JSON.stringify({ subjects })]);
    await eventually("the accounts' access", async () => (await accounts()).join() === "200,200", 60);
    await lab.up(stackOf(SUSPENDED, { admins: ["pat"] }));
    expect(await accounts()).toEqual([403, 403]);
    await expectMembers("speech", ["pat admin", "system:nobody admin"]);
    expect(await meshOf("speech")).not.toContain("ops@");
  });

  await step("it comes back, with a new key", async () => {
    await lab.up(stackOf({ speech: { serviceAccountAnnotations: { role: "speech" } } }));
    await expectMembers("speech", ["guest edit", "ops admin", "sam admin"]);
    expect(await accounts()).toEqual([200, 200]);
    expect((await lab.get("serviceaccount default-editor -n speech")).metadata.annotations.role).toBe("speech");
    const second = await keyOf("speech");
    expect([await statusWithKey(key, "speech"), await statusWithKey(second, "speech")]).toEqual([403, 404]);
  });
  expect(since.failedWrites()).toEqual([]);
});
