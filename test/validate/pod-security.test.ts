import { expect, test } from "vitest";
import { CATALOG } from "../../src/components";
import { ObjectIndex } from "../../src/plan/object-index";
import { samplePod } from "../../src/plan/samples";
import { podSecurityViolations } from "../../src/validate/pod-security";
import { core, deployment, namespace } from "../support/objects";
import { PODS } from "../support/pods";

function reasons(workload, level, { labels = {}, injector = undefined }: any = {}) {
  const objects = [namespace("a", { "pod-security.kubernetes.io/enforce": level, ...labels }), workload];
  if (injector)
    objects.push(
      core("ConfigMap", "istio-system/istio-sidecar-injector", { data: { values: JSON.stringify(injector) } }),
    );
  const index = new ObjectIndex(
    objects.map((object) => ({ object, component: "test" })),
    CATALOG.facts,
  );
  return podSecurityViolations(objects, index).flatMap((each) => each.reasons);
}

test.each(PODS)("the strictest level for a pod with %s is %s", (_, level, spec) =>
  expect(
    ["restricted", "baseline", "privileged"].find((each) => reasons(deployment("a/b", spec), each).length === 0),
  ).toBe(level),
);

const labels = { "istio-injection": "enabled" };
const seccompProfile = { type: "RuntimeDefault" };
const [[, , restricted]] = PODS;
const profileOnContainer = {
  securityContext: { runAsNonRoot: true },
  containers: [
    { ...restricted.containers[0], securityContext: { ...restricted.containers[0].securityContext, seccompProfile } },
  ],
};

test("a stock sidecar breaks a pod that sets seccomp on its containers only", () => {
  const workload = deployment("a/b", profileOnContainer);
  expect(reasons(workload, "restricted")).toEqual([]);
  expect(reasons(workload, "restricted", { labels })).toEqual(["the injected istio-proxy has no seccompProfile"]);
});

test("a sidecar with a profile of its own does not", () => {
  const injector = { global: { proxy: { seccompProfile } }, pilot: { cni: { enabled: true } } };
  expect(reasons(deployment("a/b", profileOnContainer), "restricted", { labels, injector })).toEqual([]);
});

test("without Istio's CNI even baseline refuses an injected pod", () =>
  expect(reasons(deployment("a/b", restricted), "baseline", { labels, injector: { global: {} } })).toEqual([
    "the injected istio-init adds a capability beyond the default ones",
  ]));

test("a gate's sample passes restricted with a stock sidecar", () =>
  expect(reasons(samplePod("a", {}), "restricted", { labels })).toEqual([]));
