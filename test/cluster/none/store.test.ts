// The real SeaweedFS and MySQL, with the rendered arguments and scripts. Each runs alone in a network of its own, with no cluster.
import { once } from "node:events";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { build, BUILT } from "../../../stacks/local/tools";
import { eventually } from "../../rig/lab";
import { step } from "../../rig/world";
import { platform } from "../../support/platform";
import { pythonWith } from "../../support/python";
import { folderOf, run, succeed } from "../../support/run";

const WEED = join(BUILT, "weed");
/** What the image's entry point puts in front of the manifest's arguments. */
const ENTRY_POINT = ["-volume.max=0", "-master.volumePreallocate", "-master.volumeSizeLimitMB=1024"];
const CLIENT = `import botocore.config, botocore.session, os
config = botocore.config.Config(retries={"total_max_attempts": 2}, request_checksum_calculation="when_required")
s3 = botocore.session.get_session().create_client("s3", region_name="us-east-1", config=config)
put = lambda key, size=1: s3.put_object(Bucket="mlpipeline", Key=key, Body=os.urandom(size))
`;
/** Uploads files of 10 MiB in parts, as a run does, until the store refuses one, and prints how many it took. */
const FILL = `for count in range(1000):
    file = {"Bucket": "mlpipeline", "Key": f"private-artifacts/team/{count}"}
    file["UploadId"] = s3.create_multipart_upload(**file)["UploadId"]
    try:
        parts = [{"PartNumber": at, "ETag": s3.upload_part(**file, PartNumber=at, Body=os.urandom(5 << 20))["ETag"]} for at in (1, 2)]
    except s3.exceptions.ClientError:
        break
    s3.complete_multipart_upload(**file, MultipartUpload={"Parts": parts})
print(count)`;

let python: string;
beforeAll(async () => {
  build(["weed", "mysqld"]);
  python = await pythonWith("botocore", "botocore");
});

const render = (objectStoreSize?) =>
  platform({ preset: "pipelines", components: { pipelines: { objectStoreSize, retention: { artifactDays: 2 } } } });
const valuesOf = ({ env }) => Object.fromEntries(env.map(({ name, value }) => [name, value]));

/** Starts a server on a disk of this size. Returns a function that runs a command beside the server. */
async function alone(size, commandAt: (disk: string) => string[]) {
  const disk = folderOf();
  const script = `ip link set lo up; mount -t tmpfs -o size=${size} disk "$0"; echo; exec "$@"`;
  const server = run(["unshare", "--net", "--mount", "sh", "-ec", script, disk, ...commandAt(disk)]);
  onTestFinished(async () => void (server.child.kill("SIGKILL"), await server));
  await once(server.child.stdout, "data");
  const beside = (command, options = {}) => {
    const running = run(["nsenter", "--net", "--mount", `--target=${server.child.pid}`, ...command], options);
    onTestFinished(() => void running.child.kill("SIGKILL"));
    return running;
  };
  return { beside };
}

async function storeOf(size, change = (args) => args) {
  const { pod, get } = render(`${size}i`);
  const [store] = pod("kubeflow/seaweedfs").containers;
  const [verb, ...args] = change(store.args);
  const { beside } = await alone(size, (disk) => [
    "env",
    ...store.env.map(({ name, value }) => `${name}=${value}`),
    WEED,
    verb,
    ...ENTRY_POINT,
    ...args,
    `-dir=${disk}`,
    "-ip=127.0.0.1",
  ]);
  const env = { AWS_ENDPOINT_URL: "http://127.0.0.1:8333", AWS_ACCESS_KEY_ID: "id", AWS_SECRET_ACCESS_KEY: "key" };
  const shell = (input) => beside([WEED, "shell", "-master=127.0.0.1:9333"], { input });
  const client = (code) => beside([python, "-c", CLIENT + code], { env });
  await eventually(
    "the store",
    async () => (await beside(["curl", "-sf", `${env.AWS_ENDPOINT_URL}/status`])).status === 0,
  );
  await shell(
    "s3.bucket.create --name mlpipeline\ns3.configure -user admin -access_key id -secret_key key -actions Admin -apply\n",
  );
  // SeaweedFS takes seven volumes for its own log as it first saves that, a minute after its start. This takes them now.
  await eventually(
    "its own volumes",
    async () => (await beside(["curl", "-sf", "http://127.0.0.1:9333/dir/assign"])).status === 0,
  );
  const [job] = get("CronJob/kubeflow/ml-pipeline-retention").spec.jobTemplate.spec.template.spec.containers;
  const expire = async (changes = {}) =>
    (await succeed(beside([python, ...job.command.slice(1)], { env: { ...valuesOf(job), ...env, ...changes } })))
      .stdout;
  return { shell, client, expire };
}

const KEPT = ["pipelines/a", "private/team/a", "shared/a"];

test("a full store frees the space of expired artifacts, and takes files again", async () => {
  const { shell, client, expire } = await storeOf("1G");
  await succeed(client(`for key in ${JSON.stringify([...KEPT, "v2/artifacts/50% + ü"])}: put(key)`));
  const files = Number((await step("fill", () => succeed(client(FILL)))).stdout);
  // Of its fifty volumes, those of its log leave 43, which hold two such files each.
  expect(files).toBeGreaterThanOrEqual(80);
  expect(await expire()).toBe("Deleted 0 files.\n");
  expect(await expire({ KEEP_SECONDS: "0" })).toBe(`Deleted ${files + 1} files.\n`);
  const list = `for each in s3.list_objects_v2(Bucket="mlpipeline")["Contents"]: print(each["Key"])`;
  expect((await succeed(client(list))).stdout.trim().split("\n").sort()).toEqual(KEPT);
  const mebibytes = async (pattern) => Number(pattern.exec((await shell("volume.list\n")).stdout)?.[1]) / 2 ** 20;
  await eventually("the deletions", async () => (await mebibytes(/total .*deleted_bytes:(\d+)/)) >= files * 10);
  // SeaweedFS does the same by itself each quarter of an hour.
  await step("compact", () => succeed(shell("lock\nvolume.vacuum\n")));
  await eventually("the space", async () => (await mebibytes(/total size:(\d+)/)) < 50);
  await succeed(client(`for at in range(15): put(f"private-artifacts/team/{at}", 10 << 20)`));
});

// Two stores cannot run at once, since they would share their sockets in /tmp.
test("with upstream's volumes, so small a store takes no file", async () => {
  const upstreams = await storeOf("1G", (args) => args.slice(0, -2));
  expect((await upstreams.client(`put("private-artifacts/team/a")`)).stderr).toContain("InternalError");
});

test("the cache forgets a task at half the age of its artifacts, and keeps its row", async () => {
  const mysqld = `${join(BUILT, "mysqld")} --no-defaults --user=root --datadir="$0/data" --socket="$0/socket" --mysqlx=OFF --performance-schema=OFF`;
  const { beside } = await alone("1G", (disk) => [
    "sh",
    "-ec",
    `${mysqld} --initialize-insecure; exec ${mysqld}`,
    disk,
  ]);
  const [, forgetter] = render().pod("kubeflow/mysql").containers;
  const env = { ...valuesOf(forgetter), PATH: `${join(BUILT, "../mysql/bin")}:${process.env.PATH}` };
  const sql = (statement) => beside(["mysql", "-h127.0.0.1", "-uroot", "-Ne", statement], { env });
  await eventually("MySQL", async () => (await sql("CREATE DATABASE mlpipeline")).status === 0, 300);
  await succeed(
    sql(`USE mlpipeline; CREATE TABLE tasks (CreatedTimestamp bigint NOT NULL, Fingerprint longtext NOT NULL);
      INSERT INTO tasks VALUES (UNIX_TIMESTAMP() - 25 * 3600, 'old'), (UNIX_TIMESTAMP() - 23 * 3600, 'new')`),
  );
  // The loop ends where it would first pause, and says for how long.
  const [shell, flag, script] = forgetter.command;
  const { stdout } = await beside([shell, flag, `sleep() { echo "$1"; kill $$; }; ${script}`], { env });
  expect(stdout).toBe("3600\n");
  expect((await sql("SELECT Fingerprint FROM mlpipeline.tasks ORDER BY CreatedTimestamp")).stdout).toBe("\nnew\n");
});
