// Takes guards out of the running platform and puts them back, so that a refusal is known to be the guard's doing.
import { expect } from "vitest";
import { object } from "../../support/objects";
import { lab } from "./platform";

export interface Guard {
  remove(): Promise<unknown>;
  putBack(): Promise<unknown>;
}

/** A guard that is removed by changing one part of a live object, such as `spec` or `metadata/labels`. */
export function edited(id: string, part: string, edit): Guard {
  const partOf = (live) => part.split("/").reduce((value, key) => value[key], live);
  const set = (path, value) =>
    lab.kubectl([
      "patch",
      ...id.split(" "),
      "--type=json",
      "-p",
      JSON.stringify([{ op: "replace", path: `/${path}`, value }]),
    ]);
  const untilRolledOut = () =>
    /^(deployment|statefulset) /.test(id) && lab.kubectl(`rollout status ${id} --timeout=300s`);
  let before;
  return {
    async remove() {
      before = await lab.get(`${id} --show-managed-fields`);
      const value = structuredClone(partOf(before));
      edit(value);
      await set(part, value);
      await untilRolledOut();
    },
    async putBack() {
      if (!before) return;
      await set(part, partOf(before));
      // The fields would otherwise be kubectl's from now on, and a later change of them would conflict.
      await set("metadata/managedFields", before.metadata.managedFields);
      await untilRolledOut();
    },
  };
}

/** A guard that is removed by adding objects. */
export const added = (...objects): Guard => ({
  remove: () => lab.apply(objects),
  putBack: () => lab.kubectl("delete --ignore-not-found -f -", objects),
});

const NO_POD = { guard: "removed" };
const named = (kind, id) => `${kind} ${id.split("/").reverse().join(" -n ")}`;

/** For a policy that denies. */
export const meshPolicy = (id) =>
  edited(named("authorizationpolicy", id), "spec", (spec) => (spec.selector = { matchLabels: NO_POD }));

/** For a policy that allows only some. */
export const meshCallers = (id) => edited(named("authorizationpolicy", id), "spec", (spec) => (spec.rules = [{}]));

export const envoyFilter = (id) =>
  edited(named("envoyfilter", id), "spec", (spec) => (spec.workloadSelector = { labels: NO_POD }));

export const networkPolicy = (id) =>
  edited(named("networkpolicy", id), "spec", (spec) => (spec.podSelector = { matchLabels: NO_POD }));

/** Leaves a namespace as open as on a cluster that ignores network policies. */
export const networkPoliciesOf = (namespace) =>
  added(
    object("networking.k8s.io/v1", "NetworkPolicy", `${namespace}/open`, { spec: { podSelector: {}, ingress: [{}] } }),
  );

export const admissionPolicy = (name) =>
  edited(`validatingadmissionpolicybinding ${name}`, "spec", (spec) => (spec.validationActions = ["Audit"]));

export const webhook = (name) =>
  edited(`mutatingwebhookconfiguration ${name}`, "webhooks", ([{ matchConditions }]) =>
    matchConditions.push({ name: "never", expression: "false" }),
  );

/** For the script that Node loads before a server. */
export const scriptOf = (name) =>
  edited(`deployment ${name} -n kubeflow`, "spec", ({ template }) => {
    const [server] = template.spec.containers;
    server.env = server.env.filter(({ name }) => name !== "NODE_OPTIONS");
  });

/** For a program that a Service leads to in place of the server. `ports` has the server's own, by the Service's. */
export const programBefore = (name, ports) =>
  edited(`service ${name} -n kubeflow`, "spec", (spec) => {
    for (const each of spec.ports) each.targetPort = ports[each.port];
  });

/** Lets every one end, so that none is put back while it is still being removed. */
async function forAll(guards: Guard[], act: keyof Guard) {
  const failed = (await Promise.allSettled(guards.map((guard) => guard[act]()))).find(
    ({ status }) => status === "rejected",
  );
  if (failed) throw (failed as PromiseRejectedResult).reason;
}

export const remove = (guards: Guard[]) => forAll(guards, "remove");
export const putBack = (guards: Guard[]) => forAll(guards, "putBack");

export async function without<Value>(guards: Guard[], work: () => Promise<Value>) {
  try {
    await remove(guards);
    return await work();
  } finally {
    await putBack(guards);
  }
}

/** An attempt gives whether it got through, and throws if it got no verdict. The mesh takes a few seconds to learn of a change. */
export const expectThat = (attempt, getsThrough, message?) =>
  expect.poll(attempt, { message, timeout: 60_000, interval: 1000 }).toBe(getsThrough);

/** Each of the attempts, by its name, gets through without the guards, and not with them. */
export async function expectGuarded(guards: Guard[], attempts: Record<string, () => Promise<boolean>>) {
  const expectAll = async (getsThrough) => {
    for (const [name, attempt] of Object.entries(attempts)) await expectThat(attempt, getsThrough, name);
  };
  await without(guards, () => expectAll(true));
  await expectAll(false);
}
