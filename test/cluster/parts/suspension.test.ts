import { afterAll, describe, expect, test } from "vitest";
import { suppliedFolder } from "../../../stacks/local/supplied";
import { eventually, Lab } from "../../rig/lab";
import { hasRealScript, lackingOf, onRealPrograms } from "../../support/supplied";
import { only, RELEASE } from "../../support/upstream";

const MISSING = [
  ...lackingOf("profile-controller", "kfam", "metacontroller", "k8s"),
  ...(hasRealScript() ? [] : ["sync.py"]),
];
const stackOf = (suspend) => ({
  ...RELEASE,
  crdDescriptions: false,
  components: only({
    ...{ certManager: true, istio: true, gateway: true, dex: true, oauth2Proxy: true, pipelines: true },
    profiles: {
      profiles: [
        { name: "vision", owner: "ada@example.com", suspend },
        { name: "ads", owner: "bo@example.com" },
      ],
    },
  }),
});

describe.skipIf(MISSING.length > 0)(onRealPrograms("a suspended profile's storage key", MISSING), () => {
  let lab: Lab;
  afterAll(() => lab?.stop());

  async function keyOf(home) {
    const { data } = await eventually("a key", () => lab.get(`secret mlpipeline-minio-artifact -n ${home}`));
    return [data.accesskey, data.secretkey].map(atob).join(":");
  }

  /** There is no such object, so a key that may read the folder gets 404. */
  async function statusWith(key, home) {
    const { clusterIP } = (await lab.get("service seaweedfs -n kubeflow")).spec;
    const curl = ["curl", "--silent", "--noproxy", "*", "--output", "/dev/null", "--write-out", "%{http_code}"];
    const url = `http://${clusterIP}:8333/mlpipeline/private-artifacts/${home}/none`;
    const ask = async () =>
      Number((await lab.inside([...curl, "--aws-sigv4", "aws:amz:us-east-1:s3", "--user", key, url])).stdout);
    return eventually("the store", ask);
  }

  test("is refused after that run, while another's works, and a new one comes when the profile does", async () => {
    lab = await Lab.start(["cert-manager", "weed"], { supplied: suppliedFolder() });
    await lab.up(stackOf(false));
    const [first, other] = [await keyOf("vision"), await keyOf("ads")];
    expect(await statusWith(first, "vision")).toBe(404);

    await lab.up(stackOf(true));
    expect(await lab.get("secret mlpipeline-minio-artifact -n vision")).toBeNull();
    expect(await lab.get("configmap kfp-launcher -n vision")).not.toBeNull();
    expect([await statusWith(first, "vision"), await statusWith(other, "ads")]).toEqual([403, 404]);

    await lab.up(stackOf(false));
    const second = await keyOf("vision");
    expect([await statusWith(first, "vision"), await statusWith(second, "vision")]).toEqual([403, 404]);
  });
});
