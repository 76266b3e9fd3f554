import { expect, test } from "vitest";
import { eventually } from "../../rig/lab";
import { object } from "../objects";

/** The hook's image has Amazon's client. */
const IN_HOOK = "exec -n kubeflow deployment/kubeflow-pipelines-profile-controller --".split(" ");
const SELF_SERVICE = { "pulumi-kubeflow/self-service": "true" };

export default (world) => {
  const admits = async (name, owner, { annotations = {}, as = "" } = {}) => {
    const profile: any = object("kubeflow.org/v1", "Profile", name, { spec: { owner: { kind: "User", name: owner } } });
    profile.metadata.annotations = annotations;
    const { status, stderr } = await world.lab.tryKubectl(
      `create --dry-run=server${as && ` --as=${as}`} -f -`,
      profile,
    );
    if (status !== 0 && !stderr.includes("has had this name")) throw new Error(stderr);
    return status === 0;
  };

  test("a profile lists its folder page by page, and the store's sidecar refuses a marker that leaves it", async () => {
    const { data } = await world.lab.get("secret mlpipeline-minio-artifact -n team-b");
    const program = `import botocore.session, sys
s3 = botocore.session.get_session().create_client("s3", "a", endpoint_url="http://seaweedfs.kubeflow:8333",
    aws_access_key_id=sys.argv[1], aws_secret_access_key=sys.argv[2])
folder = {"Bucket": "mlpipeline", "Prefix": "private/team-b/a ü/"}
for name in ("a", "b/c", "b/d", "e"):
    s3.put_object(Bucket="mlpipeline", Key=folder["Prefix"] + name, Body=b"a")
for way in ("list_objects", "list_objects_v2"):
    for delimiter in ({}, {"Delimiter": "/"}):
        pages = s3.get_paginator(way).paginate(**folder, **delimiter, PaginationConfig={"PageSize": 1})
        print(sum(len(page.get("Contents", []) + page.get("CommonPrefixes", [])) for page in pages))
s3.list_objects(**folder, Marker="private/team-c/a")`;
    const key = [data.accesskey, data.secretkey].map(atob);
    const { stdout, stderr } = await world.lab.tryKubectl([...IN_HOOK, "python", "-c", program, ...key]);
    expect(stdout).toBe("4\n3\n4\n3\n");
    expect(stderr).toContain("marker must begin with its prefix");
  });

  test("a name that only the store knows, as after a restore, goes to its last owner or by a hand-over", async () => {
    const write = `import botocore.session
s3 = botocore.session.get_session().create_client("s3", region_name="a", endpoint_url="http://seaweedfs.kubeflow:8333")
s3.put_object(Bucket="mlpipeline", Key="profile-owners/restored", Body=b"ada@example.com")
s3.put_object(Bucket="mlpipeline", Key="private-artifacts/long-gone/a", Body=b"a")`;
    await world.lab.kubectl([...IN_HOOK, "python", "-c", write]);
    await eventually("the record", async () => !(await admits("long-gone", "ada@example.com")), 240);
    const annotations = { "pulumi-kubeflow/inherit-data": "true" };
    // This user has the one right with which the dashboard makes a profile.
    const as = "makes-profiles";
    await world.lab.tryKubectl(`create clusterrole ${as} --verb=create --resource=profiles.kubeflow.org`);
    await world.lab.tryKubectl(`create clusterrolebinding ${as} --clusterrole=${as} --user=${as}`);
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
};
