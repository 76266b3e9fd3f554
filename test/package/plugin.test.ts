import * as pulumi from "@pulumi/pulumi";
import { expect, test } from "vitest";
import { known } from "../../src/engine/outputs";
import { mapLeaves } from "../../src/manifest";
import { argsFrom } from "../../src/plugin/inputs";
import schema from "../../src/plugin/schema.json";
import { ROOT } from "../../stacks/local/shell";
import { run, succeed } from "../support/run";

const settle = (inputs): Promise<any> =>
  argsFrom(inputs, schema.resources["kubeflow:index:Kubeflow"].inputProperties, schema);
const shapeOf = (args) => mapLeaves(args, (value) => (pulumi.Output.isInstance(value) ? "Output" : value));

test("a map that is secret as a whole keeps its structure plain and its values secret", async () => {
  const objects = [{ kind: "ConfigMap", metadata: { name: "a" }, data: { name: "hunter2" } }];
  const args = await settle({
    components: pulumi.secret({ katib: false, dex: { clientSecret: "hunter2" } }),
    overlays: pulumi.secret({ a: { objects, namespace: "b" }, c: { yaml: "hunter2" } }),
  });
  expect(shapeOf(args)).toEqual({
    components: { katib: false, dex: { clientSecret: "Output" } },
    overlays: { a: { objects: [{ ...objects[0], data: { name: "Output" } }], namespace: "b" }, c: { yaml: "Output" } },
  });
  expect(await pulumi.isSecret(args.components.dex.clientSecret)).toBe(true);
  expect(await known(args.overlays.a.objects[0].data.name)).toEqual({ value: "hunter2" });
});

test("a known Output becomes plain only where it must, and a secret one never does", async () => {
  const inputs = { preset: pulumi.output("batch"), clusterDomain: pulumi.output("a"), lock: pulumi.secret("b") };
  expect(shapeOf(await settle(inputs))).toEqual({ preset: "batch", clusterDomain: "Output", lock: "Output" });
});

test("settings are respelled from Python's names, and the user's own keys are not", async () => {
  const own = { patches: [{ target: {}, patch: { database_size: 1 } }], scheduling: { nodeSelector: { a_b: "c" } } };
  expect(await settle({ components: { katib: { database_size: "1Gi", no_such: 1 } }, ...own })).toEqual({
    components: { katib: { databaseSize: "1Gi", no_such: 1 } },
    ...own,
  });
});

test("no union in the schema has a list, which Python could not send", () => {
  const unions: any[] = [];
  JSON.stringify(schema, (key, value) => (key === "oneOf" && unions.push(...value), value));
  expect(unions.length).toBeGreaterThan(10);
  expect(unions.filter(({ type }) => type === "array")).toEqual([]);
});

test("every property of the schema has a description", () => {
  const maps = [...Object.values(schema.types), ...Object.values(schema.resources)].flatMap((each: any) =>
    Object.entries<any>({ ...each.properties, ...each.inputProperties }),
  );
  expect(maps.length).toBeGreaterThan(200);
  expect(maps.filter(([, { description }]) => !description).map(([name]) => name)).toEqual([]);
});

test("the package's folder is the library to a program, and a server to the script that starts plugins", async () => {
  const loaded = await succeed(run([process.execPath, "-p", `typeof require(${JSON.stringify(ROOT)}).Kubeflow`]));
  expect(loaded.stdout).toBe("function\n");
  const plugin = run([process.execPath, require.resolve("@pulumi/pulumi/cmd/run-plugin"), ROOT]);
  plugin.child.stdout.once("data", () => plugin.child.kill());
  expect((await plugin).output).toMatch(/^\d+\n$/);
});
