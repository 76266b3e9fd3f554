import { describe, expect, test } from "vitest";
import { withLiveObjects } from "../../src/blueprint/live";
import { platform } from "../support/platform";
import { HAS_UPSTREAM, only } from "../support/upstream";

const render = (profile) =>
  platform({
    components: only({
      certManager: true,
      istio: true,
      gateway: true,
      profiles: { profiles: [{ name: "ads", ...profile }] },
    }),
  });

/** Builds the stack again with what a cluster holds, as a run does before its first write. */
function check(profile, former, exists = false, namespace?) {
  const annotations = former === undefined ? {} : { "profile.pulumi-kubeflow/ads": former };
  return withLiveObjects(render(profile).blueprint, async (object) => {
    if (object.kind === "Namespace" && object.metadata.name === "ads")
      return namespace && { ...object, metadata: { ...object.metadata, ...namespace } };
    if (object.kind === "Namespace") return { ...object, metadata: { ...object.metadata, annotations } };
    return exists ? object : undefined;
  });
}

describe.skipIf(!HAS_UPSTREAM)("a declared profile", () => {
  const owner = "bo@example.com";

  test.each([
    ["ada@example.com", "ada@example.com"],
    ["", "an unknown owner"],
  ])("is refused the name of a removed one whose owner is on record as %j", (former, named) =>
    expect(check({ owner }, former)).rejects.toThrow(`profiles[0].name: a profile "ads" of ${named} was removed`),
  );

  test.each([
    ["a new name", {}, undefined, false],
    ["the same owner", {}, owner, false],
    ["inheritData", { inheritData: true }, "ada@example.com", false],
    ["a new owner while it exists", {}, "ada@example.com", true],
  ])("is accepted with %s", (_, rest, former, exists) =>
    expect(check({ owner, ...rest }, former, exists)).resolves.toMatchObject({ missing: [] }),
  );

  test.each([
    ["nobody's", {}],
    ["another owner's", { annotations: { owner: "ada@example.com" } }],
  ])("is refused the name of a namespace that is %s", (_, namespace) =>
    expect(check({ owner }, undefined, false, namespace)).rejects.toThrow(
      'profiles[0].name: the cluster has a namespace "ads" that is no profile\'s',
    ),
  );

  test.each([
    ["that was restored for its owner", false, { annotations: { owner } }],
    ["that is being deleted", false, { deletionTimestamp: "2027-01-01T00:00:00Z" }],
    ["that is its own, for a new owner", true, { annotations: { owner: "ada@example.com" } }],
  ])("is accepted with a namespace %s", (_, exists, namespace) =>
    expect(check({ owner }, undefined, exists, namespace)).resolves.toMatchObject({ missing: [] }),
  );

  test("carries the hand-over to the policy, which fails if it cannot read the record", () => {
    const { get } = render({ owner, inheritData: true });
    expect(get("Profile/ads").metadata.annotations["pulumi-kubeflow/inherit-data"]).toBe("true");
    expect(get("ValidatingAdmissionPolicyBinding/kubeflow-profile-former-names").spec.paramRef).toEqual({
      name: "kubeflow",
      parameterNotFoundAction: "Deny",
    });
  });
});
