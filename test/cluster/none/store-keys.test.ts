// The real SeaweedFS on loopback, with its rendered arguments and variables, its sidecar's filter, and the hook's rights
// for each profile.
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { crossings } from "../../../src/components/pipelines/verify-crossings";
import { StoreClient } from "../../../src/components/pipelines/verify-s3";
import { suppliedFor } from "../../../stacks/local/sandbox/supplied.js";
import { ROOT } from "../../../stacks/local/shell";
import { suppliedFolder } from "../../../stacks/local/supplied";
import { suppliedPrograms } from "../../support/supplied";
import { build, BUILT } from "../../../stacks/local/tools";
import { envoy } from "../../support/envoy";
import { eventually } from "../../rig/lab";
import { platform } from "../../support/platform";
import { pythonWith } from "../../support/python";
import { folderOf, freePort, run, succeed } from "../../support/run";
import { only } from "../../support/upstream";

const OLD = "seaweedfs-4.00";
const ADMIN = { accessKeyId: "id", secretAccessKey: "key" };
/** `wide` gives a profile what Pipelines' own script does. */
const CLIENT = `import botocore.session, json
from profile_keys import Keys
iam = botocore.session.get_session().create_client("iam", region_name="us-east-1")
put_policy, keys = iam.put_user_policy, Keys(iam, "mlpipeline")
def wide(name):
    folders = [f"arn:aws:s3:::mlpipeline/{each}/*" for each in ("artifacts", "shared", f"private/{name}", f"private-artifacts/{name}")]
    statement = {"Effect": "Allow", "Action": ["s3:Put*", "s3:Get*", "s3:List*"], "Resource": folders}
    put_policy(UserName=name, PolicyName=f"KubeflowProject{name}", PolicyDocument=json.dumps({"Version": "2012-10-17", "Statement": [statement]}))
`;

let python: string;
let container, filter;
const current = () => suppliedFor(container.image, suppliedFolder()) ?? join(BUILT, "weed");
beforeAll(async () => {
  build(["weed"]);
  python = await pythonWith("botocore", "botocore");
  [container] = platform({ preset: "pipelines" }).pod("kubeflow/seaweedfs").containers;
  const meshed = platform({ components: only({ certManager: true, istio: true, gateway: true, pipelines: true }) });
  filter = meshed.get("EnvoyFilter/kubeflow/seaweedfs-listings").spec.configPatches[0].patch.value;
});

async function start(weed, disk = folderOf()) {
  const ports: Record<string, number> = { "iam.port": await freePort() };
  for (const server of ["master", "volume", "filer", "s3"])
    for (const flag of [`${server}.port`, `${server}.port.grpc`]) ports[flag] = await freePort();
  const flags = [
    ...Object.entries(ports).map(([flag, port]) => `-${flag}=${port}`),
    ...["filer", "s3"].map((server) => `-${server}.localSocket=${disk}/${server}`),
  ];
  const env = Object.fromEntries(container.env.map(({ name, value }) => [name, value]));
  const server = run([weed, ...container.args, ...flags, `-dir=${disk}`, "-ip=127.0.0.1"], { env });
  onTestFinished(async () => void (server.child.kill("SIGKILL"), await server));
  const routes = [{ match: { prefix: "/" }, route: { cluster: "store", timeout: "0s" } }];
  const sidecar = await envoy(
    [filter],
    { virtual_hosts: [{ name: "all", domains: ["*"], routes }] },
    { store: `http://127.0.0.1:${ports["s3.port"]}` },
  );
  const clientOf = (key) => new StoreClient(Number(new URL(sidecar).port), key);
  const admin = clientOf(ADMIN);
  const answers = (port) => fetch(`http://127.0.0.1:${port}/status`).then(Boolean, () => false);
  await eventually("the store", async () => (await answers(ports["s3.port"])) && answers(ports["iam.port"]), 300);
  const master = `-master=127.0.0.1:${ports["master.port"]}.${ports["master.port.grpc"]}`;
  const input = `s3.bucket.create --name mlpipeline\ns3.configure -user kubeflow-admin -access_key id -secret_key key -actions Admin -apply\n`;
  const shell = (commands) => run([weed, "shell", master], { input: commands, env });
  await shell(input);
  await eventually("its administrator", async () => (await admin.send("GET", "/mlpipeline")).status === 200);
  const variables = {
    AWS_ENDPOINT_URL: `http://127.0.0.1:${ports["iam.port"]}`,
    AWS_ACCESS_KEY_ID: ADMIN.accessKeyId,
    AWS_SECRET_ACCESS_KEY: ADMIN.secretAccessKey,
    AWS_EC2_METADATA_DISABLED: "true",
    PYTHONPATH: join(ROOT, "src/components/pipelines/runtime"),
  };
  const hook = async (code) => (await succeed(run([python, "-Bc", CLIENT + code], { env: variables }))).stdout;
  async function keyFor(name, rights = "keys.confine") {
    const made = await hook(
      `print(json.dumps(iam.create_access_key(UserName="${name}")["AccessKey"])); ${rights}("${name}")`,
    );
    return { accessKeyId: JSON.parse(made).AccessKeyId, secretAccessKey: JSON.parse(made).SecretAccessKey };
  }
  async function teamOf(name, given?) {
    const key = given ?? (await keyFor(name));
    const team = { name, key, client: clientOf(key) };
    await untilStatus(team, `private/${name}/none`, 404);
    return team;
  }
  return { admin, clientOf, hook, shell, keyFor, teamOf, stop: () => (server.child.kill(), server) };
}

const statusOf = async ({ client }, key) => (await client.send("GET", `/mlpipeline/${key}`)).status;
const untilStatus = (team, key, status) => expect.poll(() => statusOf(team, key), { timeout: 60_000 }).toBe(status);

test("a profile's key reaches nothing of another's, whose name begins with its own, and ends when it is revoked", async () => {
  const { teamOf, hook, shell } = await start(current());
  const [caller, holder] = [await teamOf("ads"), await teamOf("ads-eu")];
  expect(await crossings(caller, holder)).toEqual([]);
  expect(await hook(`keys.put_policy = print; keys.confine("ads")`)).toBe("");
  await hook(`keys.revoke("ads"); keys.revoke("ads"); keys.confine("ads")`);
  await untilStatus(caller, "private/ads/none", 403);
  expect(await statusOf(holder, "private/ads-eu/none")).toBe(404);
  const again = await teamOf("ads");
  expect(await statusOf(caller, "private/ads/none")).toBe(403);
  // This is the manual's command for a key that was left behind. A change of the platform's own key runs it too.
  await shell("s3.configure -user ads -delete -apply\n");
  await untilStatus(again, "private/ads/none", 403);
});

test("a profile lists its folder page by page, and no delimiter leads a listing out of it", async () => {
  const { teamOf } = await start(current());
  const { client } = await teamOf("ads");
  const prefix = "private/ads/";
  for (const name of ["a/b", "c/d", "e"]) await client.send("PUT", `/mlpipeline/${prefix}${name}`, { body: "a" });
  const list = (query) => client.send("GET", "/mlpipeline", { query: { prefix, ...query } });
  const page = await list({ delimiter: "/", marker: `${prefix}a/` });
  expect(page.text.match(/(?<=<(Key|Prefix)>private\/ads\/)[^<]+/g)?.sort()).toEqual(["c/", "e"]);
  for (const query of [
    { marker: prefix, delimiter: "ads/" },
    { marker: `${prefix}a`, delimiter: "s/a" },
    { "list-type": "2", "start-after": prefix, delimiter: "/" },
    { "list-type": "2", "continuation-token": prefix, delimiter: "ads/" },
  ])
    expect((await list(query)).text, JSON.stringify(query)).toContain("marker must begin with its prefix");
});

test.skipIf(!suppliedPrograms().includes(OLD))(
  `a store that 4.00 wrote opens with every file and key, and its keys are then confined (needs ${OLD})`,
  async () => {
    const disk = folderOf();
    const startOld = () => start(join(suppliedFolder()!, OLD), disk);
    let old = await startOld();
    // SeaweedFS 4.09, which may stand in for 4.00, learns of a change of keys only as it starts.
    const restart = async () => void (await old.stop(), (old = await startOld()));
    const keys = [await old.keyFor("ads", "wide"), await old.keyFor("vision", "wide"), await old.keyFor("late")];
    await restart();
    const made = [await old.teamOf("ads", keys[0]), await old.teamOf("vision", keys[1])];
    expect(await crossings(made[0], made[1])).toEqual(
      expect.arrayContaining(["CopyObject from private-artifacts/vision/", "GetObject artifacts/"]),
    );
    // With the user's own choice of so old an image, the hook still makes and revokes keys.
    const late = await old.teamOf("late", keys[2]);
    expect(await statusOf(late, "artifacts/a")).toBe(403);
    await old.hook(`keys.revoke("late"); keys.revoke("late")`);
    await restart();
    await untilStatus({ client: old.clientOf(late.key) }, "private/late/none", 403);
    const folders = ["artifacts", "shared", "pipelines", "private/ads", "private-artifacts/ads", "private/vision"];
    const files = Object.fromEntries(
      folders.flatMap((folder) => [
        [`${folder}/empty`, ""],
        [`${folder}/a/50%25%20%2B%20%C3%BC`, folder],
        [`${folder}/large`, folder.repeat(1 << 20)],
      ]),
    );
    for (const [key, body] of Object.entries(files))
      expect((await old.admin.send("PUT", `/mlpipeline/${key}`, { body })).status).toBe(200);
    const rightsOf = (teams) =>
      Promise.all(teams.flatMap((team) => folders.map((folder) => statusOf(team, `${folder}/empty`))));
    const before = await rightsOf(made.map(({ key }) => ({ client: old.clientOf(key) })));
    expect(before.slice(0, folders.length)).toEqual([200, 200, 403, 200, 200, 403]);
    await old.stop();

    const { admin, clientOf, hook } = await start(current(), disk);
    const teams = made.map((team) => ({ ...team, client: clientOf(team.key) }));
    for (const [key, body] of Object.entries(files))
      await expect
        .poll(async () => (await admin.send("GET", `/mlpipeline/${key}`)).text === body, {
          timeout: 60_000,
          message: key,
        })
        .toBe(true);
    expect(await rightsOf(teams)).toEqual(before);
    await hook(`keys.confine("ads"); keys.confine("vision")`);
    await untilStatus(teams[1], "artifacts/empty", 403);
    expect(await rightsOf([teams[0]])).toEqual([403, 200, 403, 200, 200, 403]);
    expect(await crossings(teams[0], teams[1])).toEqual([]);
  },
);
