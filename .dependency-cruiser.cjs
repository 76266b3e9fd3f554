// A layer may import only those before it.
const LAYERS = [
  "manifest",
  "redaction",
  "config",
  "transform",
  "plan",
  "validate",
  "source",
  "releases",
  "credentials",
  "edits",
  "blueprint",
  "cluster",
  "report",
  "verify",
  "engine",
  "components",
  "plugin",
  "cli",
];
const PURE = "^src/(manifest|redaction|transform|plan|validate)/";

module.exports = {
  forbidden: [
    ...LAYERS.slice(0, -1).map((layer, at) => ({
      name: `${layer}-imports-only-earlier-layers`,
      severity: "error",
      from: { path: `^src/${layer}/` },
      to: { path: `^src/(${LAYERS.slice(at + 1).join("|")})/` },
    })),
    {
      name: "the-core-imports-no-component",
      severity: "error",
      from: { path: "^src/", pathNot: "^src/(components/|plugin/|cli/|index)" },
      to: { path: "^src/components/" },
    },
    {
      name: "a-component-reads-another-only-through-its-provides",
      severity: "error",
      from: { path: "^src/components/([^/]+)/", pathNot: "^src/components/(base|kubeflow)/" },
      // A class may also make another component's class as its child.
      to: { path: "^src/components/", pathNot: "^src/components/($1|base)/|/(provides|resource)\\.ts$" },
    },
    {
      name: "no-cycle",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } },
    },
    {
      name: "only-the-engine-and-components-load-pulumi",
      severity: "error",
      from: { path: "^src/", pathNot: "^src/(engine|components|plugin)/" },
      to: { path: "node_modules/@pulumi/", dependencyTypesNot: ["type-only"] },
    },
    {
      name: "deciding-is-pure",
      severity: "error",
      from: { path: "^src/engine/decide/" },
      to: { path: "node_modules/@pulumi/|^src/engine/(?!decide/|names)", dependencyTypesNot: ["type-only"] },
    },
    {
      name: "commands-never-reach-pulumi",
      severity: "error",
      from: { path: "^src/cli/" },
      to: { path: "^src/engine/|/resources?\\.ts$", reachable: true },
    },
    {
      name: "pure-layers-do-no-io",
      severity: "error",
      from: { path: PURE },
      to: { path: "^(node:)?(fs|https?|net|child_process)$" },
    },
    {
      name: "stacks-import-only-the-package",
      severity: "error",
      from: { path: "^stacks/" },
      to: { path: "^(src|test)/" },
    },
  ],
  options: { doNotFollow: { path: "node_modules|dist" }, tsPreCompilationDeps: true },
};
