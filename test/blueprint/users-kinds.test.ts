import { describe, expect, test } from "vitest";
import { selects } from "../../src/manifest";
import { platform } from "../support/platform";
import { HAS_UPSTREAM, nextRelease, releaseAt } from "../support/upstream";
import { READ, userKindsAmong, WRITE } from "../support/user-kinds";

const all = { kueue: true, kuberay: true, trainingOperator: true };

/** The rules of a ClusterRole, once Kubernetes has aggregated them. */
function rulesOf(name, roles, seen = new Set()) {
  if (seen.has(name)) return [];
  seen.add(name);
  const { aggregationRule, rules = [] } = roles.find(({ metadata }) => metadata.name === name);
  if (!aggregationRule) return rules;
  return roles
    .filter(({ metadata }) => aggregationRule.clusterRoleSelectors.some((each) => selects(each, metadata.labels)))
    .flatMap(({ metadata }) => rulesOf(metadata.name, roles, seen));
}

describe.skipIf(!HAS_UPSTREAM)("the kinds that are installed for users", () => {
  test.each([
    ["26.03", () => ({ components: all })],
    ["26.03.1", () => ({ ...nextRelease(), components: { ...all, trainer: { version: "2.3" } } })],
    ["master", () => ({ ...releaseAt("master"), components: all })],
    ["Workspaces alone", () => ({ ...nextRelease(), components: { notebooks: false, workspaces: true } })],
    ["v1.10.2", () => releaseAt("v1.10.2")],
  ])("on %s, editors and admins write each, and viewers only read it", (_, args) => {
    const { objects } = platform(args());
    const kinds = userKindsAmong(objects.filter(({ kind }) => kind === "CustomResourceDefinition"));
    expect(kinds).toContain("poddefaults.kubeflow.org");
    const roles = objects.filter(({ kind }) => kind === "ClusterRole");
    const wrong = ["kubeflow-admin", "kubeflow-edit", "kubeflow-view"].flatMap((role) => {
      const rules = rulesOf(role, roles);
      const has = (list, item) => list?.includes(item) || list?.includes("*");
      return kinds.flatMap((kind) => {
        const [resource, ...group] = kind.split(".");
        const may = (verb) =>
          rules.some(
            (rule) => has(rule.apiGroups, group.join(".")) && has(rule.resources, resource) && has(rule.verbs, verb),
          );
        const verbs = [...READ, ...WRITE].filter(
          (verb) => may(verb) !== (role !== "kubeflow-view" || READ.includes(verb)),
        );
        return verbs.length > 0 ? `${role} ${kind} ${verbs}` : [];
      });
    });
    expect(wrong).toEqual([]);
    const writing = rulesOf("kubeflow-admin", roles).filter(({ verbs }) => verbs.some((verb) => !READ.includes(verb)));
    expect(writing.flatMap(({ resources = [] }) => resources).filter((each) => /^llminf/.test(each))).toEqual([]);
  });
});
