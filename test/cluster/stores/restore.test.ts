import { execFileSync } from "node:child_process";
import { afterAll, expect, test } from "vitest";
import { Lab } from "../../rig/lab";
import { namespace } from "../../support/objects";
import { folderOf, succeed } from "../../support/run";
import { only } from "../../support/upstream";

const stack = {
  allowUnsafe: ["noLogin"],
  crdDescriptions: false,
  components: only({ certManager: true, istio: true, gateway: true, katib: true }),
};
let lab: Lab;
afterAll(() => lab?.stop());

const folderOfVolume = async (name) => (await lab.get(`persistentvolume ${name}`)).spec.local.path;

test("what status lists is enough to restore a platform into a new cluster, with no state", async () => {
  lab = await Lab.start(["cert-manager", "mysqld"]);
  await lab.up(stack);
  const password = atob((await lab.get("secret katib-mysql-secrets -n kubeflow")).data.MYSQL_ROOT_PASSWORD);
  await succeed(lab.sql("katib-mysql", password, "CREATE TABLE katib.kept AS SELECT 42 AS a"));
  const { data } = JSON.parse((await succeed(lab.command("status", "--json"))).stdout);
  await lab.kubectl("scale -n kubeflow deployment/katib-mysql --replicas=0");
  await lab.kubectl("wait --for=delete -n kubeflow pod -l katib.kubeflow.org/component=mysql --timeout=90s");
  const backup = folderOf();
  const objects: object[] = [];
  for (const { id, volume } of data) {
    const [kind, home, name] = id.split("/");
    const { metadata, status: _status, ...content } = await lab.get(`${kind} ${name} -n ${home}`);
    const annotations = Object.entries(metadata.annotations).filter(([key]) => !key.startsWith("pv.kubernetes.io/"));
    objects.push({ ...content, metadata: { name, namespace: home, annotations: Object.fromEntries(annotations) } });
    if (volume) execFileSync("cp", ["-a", await folderOfVolume(volume), `${backup}/${volume}`]);
  }
  lab.stop();

  lab = await Lab.start(["cert-manager", "mysqld"]);
  for (const { volume } of data)
    if (volume) execFileSync("cp", ["-aT", `${backup}/${volume}`, await folderOfVolume(volume)]);
  await lab.kubectl("create -f -", [namespace("kubeflow"), ...objects]);
  await lab.up({ ...stack, adopt: true });
  await lab.up(stack);
  expect(lab.failedWrites()).toEqual([]);
  expect(atob((await lab.get("secret katib-mysql-secrets -n kubeflow")).data.MYSQL_ROOT_PASSWORD)).toBe(password);
  expect((await lab.sql("katib-mysql", password, "SELECT a FROM katib.kept")).stdout).toBe("42\n");
});
