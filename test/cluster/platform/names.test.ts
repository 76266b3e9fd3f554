// What becomes of a removed profile's name, files and key.
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { eventually } from "../../rig/lab";
import { step } from "../../rig/world";
import { email } from "../../support/curl";
import { object } from "../../support/objects";
import { admissionPolicy, edited, expectThat, without } from "./guards";
import { IN_HOOK, lab, onPlatform, sessionOf, storeAs } from "./platform";

const SELF_SERVICE = { "pulumi-kubeflow/self-service": "true" };
const INHERITS = { "pulumi-kubeflow/inherit-data": "true" };

beforeAll(onPlatform);

const admits = async (name, owner, { annotations = {}, as = "" } = {}) => {
  const profile: any = object("kubeflow.org/v1", "Profile", name, { spec: { owner: { kind: "User", name: owner } } });
  profile.metadata.annotations = annotations;
  const { status, stderr } = await lab.tryKubectl(`create --dry-run=server${as && ` --as=${as}`} -f -`, profile);
  if (status !== 0 && !stderr.includes("has had this name")) throw new Error(stderr);
  return status === 0;
};

test("a removed profile's key ends, and its name and files go to no newcomer", async () => {
  const name = "newcomer";
  const note = `private-artifacts/${name}/note`;
  const reads = (send) => async () => (await send(note)).text === "of Ada";
  const isFree = () => admits(name, email("bo"));
  const newcomer = await sessionOf(name);
  const register = () => newcomer("/api/workgroup/create", "--json", "{}");
  async function removeProfile() {
    await lab.kubectl(`delete profile ${name}`);
    await eventually("the namespace to go", async () => !(await lab.get(`namespace ${name}`)), 240);
  }
  onTestFinished(() => lab.kubectl(`delete profiles ${name} ${name}-example-com --ignore-not-found`));

  const spec = { owner: { kind: "User", name: email("ada") } };
  await lab.apply(object("kubeflow.org/v1", "Profile", name, { metadata: { annotations: INHERITS }, spec }));
  const first = await storeAs(name);
  await eventually("the file", async () => (await first(note, "-XPUT", "--data", "of Ada")).status === 200);

  await step("with nothing to call the hook, its key is left behind, and the manual's command revokes it", async () => {
    await without(
      [edited("statefulset metacontroller -n kubeflow", "spec", (spec) => (spec.replicas = 0))],
      async () => {
        await eventually("metacontroller to stop", async () => !(await lab.get("pod metacontroller-0 -n kubeflow")));
        await removeProfile();
      },
    );
    expect(await reads(first)()).toBe(true);
    const revoke = `s3.configure -user ${name} -delete -apply`;
    await lab.kubectl("exec -i -n kubeflow deployment/seaweedfs -- /usr/bin/weed shell", revoke);
    await expectThat(reads(first), false);
  });

  const second = await step("with no policy on names, a newcomer makes that profile and reads its file", () =>
    without([admissionPolicy("kubeflow-profile-former-names")], async () => {
      await expectThat(isFree, true);
      expect((await register()).text).toContain(`"Created namespace ${name}"`);
      const send = await storeAs(name);
      await expectThat(reads(send), true);
      return send;
    }),
  );

  await step("with both, the key ends with its profile, and the name is refused", async () => {
    await removeProfile();
    expect((await second(note)).status).toBe(403);
    expect(await isFree()).toBe(false);
    expect((await register()).text).toMatch(/Created namespace newcomer-example-com|No name that follows/);
    expect(await lab.get(`profile ${name}`)).toBeNull();
  });
});

test("a name that only the store knows, as after a restore, goes to its last owner or by a hand-over", async () => {
  const write = `import botocore.session
s3 = botocore.session.get_session().create_client("s3", region_name="a", endpoint_url="http://seaweedfs.kubeflow:8333")
s3.put_object(Bucket="mlpipeline", Key="profile-owners/restored", Body=b"ada@example.com")
s3.put_object(Bucket="mlpipeline", Key="private-artifacts/long-gone/a", Body=b"a")`;
  await lab.kubectl([...IN_HOOK, "python", "-c", write]);
  await eventually("the record", async () => !(await admits("long-gone", "ada@example.com")), 240);
  const annotations = INHERITS;
  // This user has the one right with which the dashboard makes a profile.
  const as = "makes-profiles";
  await lab.tryKubectl(`create clusterrole ${as} --verb=create --resource=profiles.kubeflow.org`);
  await lab.tryKubectl(`create clusterrolebinding ${as} --clusterrole=${as} --user=${as}`);
  expect({
    anotherOwner: await admits("restored", "bo@example.com"),
    sameOwner: await admits("restored", "ada@example.com"),
    handedOver: await admits("long-gone", "bo@example.com", { annotations }),
    selfService: await admits("restored", "ada@example.com", {
      annotations: { ...annotations, ...SELF_SERVICE },
      as,
    }),
    selfServiceWithNewName: await admits("never-used", "ada@example.com", { annotations: SELF_SERVICE, as }),
    restoredByAdministrator: await admits("restored", "ada@example.com", { annotations: SELF_SERVICE }),
  }).toEqual({
    anotherOwner: false,
    sameOwner: true,
    handedOver: true,
    selfService: false,
    selfServiceWithNewName: true,
    restoredByAdministrator: true,
  });
});
