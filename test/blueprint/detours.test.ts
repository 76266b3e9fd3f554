// Ways by which a team could have the platform's own proxies carry it to another team.
import { beforeAll, describe, expect, test } from "vitest";
import { CLAIMS_IDENTITY } from "../../src/components/profiles/notebook-headers";
import { selects } from "../../src/manifest";
import { platform } from "../support/platform";
import { HAS_UPSTREAM, only } from "../support/upstream";

const PROFILE = "kubeflow-user-example-com";

test.each([
  ['{"X-RStudio-Root-Path": "/notebook/kubeflow-user-example-com/r/"}', false],
  ['{"X-Forwarded-Prefix":"kubeflow-x","a":"b"}', false],
  ['{"Kubeflow-UserId" : "ada@example.com"}', true],
  ['{"a":"b",\n"x-auth-request-groups":"admins"}', true],
  ['{"\\u006bubeflow-userid":"ada@example.com"}', true],
])("the notebook's headers %s name a user: %s", (headers, isRefused) =>
  expect(new RegExp(CLAIMS_IDENTITY).test(headers.toLowerCase())).toBe(isRefused),
);

describe.skipIf(!HAS_UPSTREAM)("a profile", () => {
  let ours;
  beforeAll(() => {
    ours = platform({ components: { kuberay: true } });
  });
  const admits = ({ spec }, labels) => selects(spec.ingress[0].from[1].podSelector, labels);

  test("has the policy on its notebooks' headers", () =>
    expect(
      ours.get("ValidatingAdmissionPolicy/kubeflow-profile-notebook-headers").spec.validations[0].expression,
    ).toContain(CLAIMS_IDENTITY));

  test.each([
    ["istio-system/istio-ingressgateway", false],
    ["istio-system/cluster-local-gateway", false],
    ["knative-serving/activator", false],
    ["kubeflow/kuberay-operator", true],
    ["kubeflow/katib-controller", true],
  ])("admits %s to its pods that have no sidecar: %s", (id, isAdmitted) => {
    const { labels } = ours.get(`Deployment/${id}`).spec.template.metadata;
    const [fromHook] = JSON.parse(ours.env("kubeflow/kubeflow-pipelines-profile-controller").PROFILE_SETTINGS).objects;
    for (const policy of [fromHook, ours.get(`NetworkPolicy/${PROFILE}/without-sidecar`)])
      expect(admits(policy, labels)).toBe(isAdmitted);
  });

  test("does not admit a gateway's pods that have labels of their own", () => {
    const ingress = { namespace: "edge", service: "proxy", serviceAccount: "proxy", selector: { role: "edge" } };
    const { get } = platform({
      gateway: { ingress },
      components: only({ istio: true, gateway: true, profiles: true }),
    });
    expect(admits(get(`NetworkPolicy/${PROFILE}/without-sidecar`), ingress.selector)).toBe(false);
  });

  test("cannot write Endpoints, which could name any pod", () =>
    expect(JSON.stringify(ours.get("ClusterRole/kubeflow-kubernetes-edit").rules)).not.toContain('"endpoints"'));
});
