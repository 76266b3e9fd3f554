import { beforeAll, expect, test } from "vitest";
import { IN_HOOK, lab, onPlatform } from "./platform";

beforeAll(onPlatform);

test("a profile lists its folder page by page, and the store's sidecar refuses a marker that leaves it", async () => {
  const { data } = await lab.get("secret mlpipeline-minio-artifact -n team-b");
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
  const { stdout, stderr } = await lab.tryKubectl([...IN_HOOK, "python", "-c", program, ...key]);
  expect(stdout).toBe("4\n3\n4\n3\n");
  expect(stderr).toContain("marker must begin with its prefix");
});
