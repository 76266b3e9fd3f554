// kubectl and metacontroller keep a copy of each object in an annotation, and Pulumi's state holds the live object.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { labIn, startingPoint } from "../../rig/world";
import { core, deployment, namespace } from "../../support/objects";
import { succeed } from "../../support/run";

const lab = labIn("api");
const VALUES = { password: "p@ss/w0rd-in-a-Secret", token: "t0ken-in-a-Variable", key: "k3y-of-a-Controller" };

/** The objects are in the cluster, and the point returns them as their user would put them into an overlay. */
const applied = startingPoint(async () => {
  await lab.from();
  const data = { key: btoa(VALUES.key) };
  const annotations = { "metacontroller.k8s.io/last-applied-configuration": JSON.stringify({ data }) };
  await lab.apply([namespace("team"), core("Secret", "team/store", { metadata: { annotations }, data })]);
  const app = deployment("team/app", {
    containers: [{ name: "main", image: "example.com/main:1", env: [{ name: "HF_TOKEN", value: VALUES.token }] }],
  });
  await lab.kubectl("apply -f -", [core("Secret", "team/login", { stringData: { password: VALUES.password } }), app]);
  const exported = (await lab.list("secrets -n team")).map(({ metadata, data }) =>
    core("Secret", `team/${metadata.name}`, { metadata: { annotations: metadata.annotations }, data }),
  );
  return [...exported, app];
});

function useOverlay(args, options = "{}") {
  lab.useProgram(`new kf.Overlay("own", ${JSON.stringify(args)}, ${options});`);
}

/** The names of the values that a text shows, as they are or in base64. */
const shownIn = (text) =>
  Object.keys(VALUES).filter((name) => text.includes(VALUES[name]) || text.includes(btoa(VALUES[name])));
const state = () => readFileSync(lab.stateFile, "utf8");

test("neither the state nor the output shows a credential of an object that was exported with such a copy", async () => {
  const objects = await lab.from(applied);
  expect(shownIn(JSON.stringify(objects.map(({ metadata }) => metadata)))).toEqual(["password", "key"]);
  for (const adopt of [true, false]) {
    useOverlay({ objects, adopt });
    const { output } = await lab.up(undefined, "--diff", "--refresh");
    expect({ adopt, output: shownIn(output), state: shownIn(state()) }).toEqual({ adopt, output: [], state: [] });
  }
  const { stdout } = await succeed(lab.pulumi("stack", "export", "--show-secrets"));
  expect(shownIn(stdout)).toEqual(Object.keys(VALUES));
});

test("the state shows one once the library's secret outputs are taken away", async () => {
  const objects = await lab.from(applied);
  const unguarded = "({ props, opts }) => ({ props, opts: { ...opts, additionalSecretOutputs: undefined } })";
  useOverlay({ objects, adopt: true }, `{ transformations: [${unguarded}] }`);
  await lab.up();
  expect(shownIn(state())).toEqual(expect.arrayContaining(["password", "token"]));
});
