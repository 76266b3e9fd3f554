// A layer may import only those before it.
const LAYERS = [
  "manifest",
  "config",
  "transform",
  "plan",
  "validate",
  "source",
  "catalog",
  "blueprint",
  "cluster",
  "report",
  "verify",
  "engine",
  "components",
  "cli",
];
const PURE = "^src/(manifest|transform|plan|validate)/";

module.exports = {
  forbidden: [
    ...LAYERS.slice(0, -1).map((layer, at) => ({
      name: `${layer}-imports-only-earlier-layers`,
      severity: "error",
      from: { path: `^src/${layer}/` },
      to: { path: `^src/(${LAYERS.slice(at + 1).join("|")})/` },
    })),
    {
      name: "no-cycle",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } },
    },
    {
      name: "only-the-engine-and-components-load-pulumi",
      severity: "error",
      from: { path: "^src/", pathNot: "^src/(engine|components)/" },
      to: { path: "node_modules/@pulumi/", dependencyTypesNot: ["type-only"] },
    },
    {
      name: "commands-never-reach-pulumi",
      severity: "error",
      from: { path: "^src/cli/" },
      to: { path: "^src/(engine|components)/" },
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
