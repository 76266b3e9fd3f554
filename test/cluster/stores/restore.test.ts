import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { step } from "../../rig/world";
import { namespace } from "../../support/objects";
import { folderOf, succeed } from "../../support/run";
import { only, RELEASE } from "../../support/upstream";
import { generatedCredentials, lab, platform } from "./shared";

const katib = {
  ...RELEASE,
  allowUnsafe: ["noLogin"],
  crdDescriptions: false,
  components: only({ certManager: true, istio: true, gateway: true, katib: true }),
};

const folderOfVolume = async (name) => (await lab.get(`persistentvolume ${name}`)).spec.local.path;

/** Copies out what `status` lists for Katib, as a backup tool would. */
async function backUp() {
  // It also exits with 1 when any other pod of the platform misses a probe, which says nothing about a backup.
  const { data } = JSON.parse((await lab.command("status", "--json")).stdout);
  await lab.kubectl("scale -n kubeflow deployment/katib-mysql --replicas=0");
  await lab.kubectl("wait --for=delete -n kubeflow pod -l katib.kubeflow.org/component=mysql --timeout=90s");
  const objects: object[] = [];
  const volumes: Record<string, string> = {};
  for (const { id, volume } of data.filter(({ holds }) => holds.endsWith("the data of katib"))) {
    const [kind, home, name] = id.split("/");
    const { metadata, status: _status, ...content } = await lab.get(`${kind} ${name} -n ${home}`);
    const annotations = Object.entries(metadata.annotations).filter(([key]) => !key.startsWith("pv.kubernetes.io/"));
    objects.push({ ...content, metadata: { name, namespace: home, annotations: Object.fromEntries(annotations) } });
    if (volume) execFileSync("cp", ["-aT", await folderOfVolume(volume), (volumes[volume] = folderOf())]);
  }
  return { objects, volumes };
}

test("what status lists is enough to restore Katib's data into a new cluster, with no state", async () => {
  await lab.from(platform);
  lab.spoil();
  const { katib: password } = await generatedCredentials();
  await succeed(lab.sql("katib-mysql", password, "CREATE TABLE katib.kept AS SELECT 42 AS a"));
  const { objects, volumes } = await backUp();

  await step("the cluster is lost", () => lab.from());

  for (const [volume, copy] of Object.entries(volumes)) execFileSync("cp", ["-aT", copy, await folderOfVolume(volume)]);
  await lab.kubectl("create -f -", [namespace("kubeflow"), ...objects]);
  await step("a new stack adopts the backup", () => lab.up({ ...katib, adopt: true }));
  await step("and goes on without adopt", () => lab.up(katib));
  expect(lab.failedWrites()).toEqual([]);
  expect(atob((await lab.get("secret katib-mysql-secrets -n kubeflow")).data.MYSQL_ROOT_PASSWORD)).toBe(password);
  expect((await lab.sql("katib-mysql", password, "SELECT a FROM katib.kept")).stdout).toBe("42\n");
});
