import { describe, expect, test } from "vitest";
import { needingCluster } from "../../src/blueprint/blueprint";
import { namespaceLabelsOf } from "../../src/manifest";
import { core } from "../support/objects";
import { blueprintOf, platform } from "../support/platform";
import { command, fileOf, folderOf } from "../support/run";
import { HAS_UPSTREAM, only, RELEASE } from "../support/upstream";

const base = { certManager: true, istio: true, gateway: true, dex: true, oauth2Proxy: true };
const vision = { name: "vision", owner: "ada@example.com" };
const configOf = (team = {}, profiles = {}, rest = {}) => ({
  components: only({ ...base, profiles: { profiles: [{ ...vision, ...team }], ...profiles }, ...rest }),
});
const rolesIn = ({ objects }, home = "vision") =>
  objects
    .filter(({ kind, metadata }) => kind === "RoleBinding" && metadata.namespace === home)
    .map(({ subjects, roleRef }) => `${subjects[0].name} ${roleRef.name}`)
    .sort();

describe.skipIf(!HAS_UPSTREAM)("people", () => {
  const contributors = [
    { email: "bo@example.com", role: "admin" },
    { email: "ops@example.com", role: "view" },
  ];
  const admins = ["ops@example.com", "ada@example.com"];

  test("an administrator is an admin once, whatever else they are in the profile", () =>
    expect(rolesIn(platform(configOf({ contributors }, { admins })))).toEqual([
      "bo@example.com kubeflow-admin",
      "ops@example.com kubeflow-admin",
    ]));

  test("and of upstream's example profile too", () =>
    expect(
      rolesIn(platform({ components: only({ ...base, profiles: { admins } }) }), "kubeflow-user-example-com"),
    ).toHaveLength(2));

  test("a suspended profile keeps only the administrators, and loses its cloud identity", () => {
    const team = { contributors, suspend: true, serviceAccountAnnotations: { role: "vision" } };
    const suspended = platform(configOf(team, { admins: ["ops@example.com"] }));
    expect(rolesIn(suspended)).toEqual(["ops@example.com kubeflow-admin"]);
    expect(suspended.get("Profile/vision").spec.owner.name).toBe("system:nobody");
    expect(suspended.get("ServiceAccount/vision/default-editor")).toBeUndefined();
  });

  test.each([
    ["labels.istio-injection: is a label on which", configOf({ labels: { "istio-injection": "disabled" } })],
    ['part-of"]: is a label on which', configOf({ labels: { "app.kubernetes.io/part-of": "a" } })],
    ["profiles.admins[0]: must be an email address", configOf({}, { admins: ["ops"] })],
    ["allowDelete[0]: must be Kind/name", { allowDelete: ["vision"] }],
    ["allowDelete[0]: must be Kind/name", { allowDelete: ["Profile/*"] }],
  ])("%s", (message, config) => expect(() => blueprintOf(config)).toThrow(message));

  test.each([{ suspend: true }, { labels: { a: "b" } }])("waves cannot hold %j, and say so", async (team) => {
    const config = fileOf({ ...RELEASE, ...configOf(team) });
    expect(await command(["render", "--config", config, "--out", folderOf()])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`profiles[0].${Object.keys(team)[0]}: takes effect only`),
    });
  });
});

describe.skipIf(!HAS_UPSTREAM)("queues", () => {
  const quota = { cpu: 8, memory: "8Gi", gpu: 4 };
  const kueueOf = (queue = {}, given = {}, rest = {}) => ({
    flavors: [{ name: "any" }],
    cohorts: [{ name: "lab" }],
    clusterQueues: [{ name: "q", cohort: "lab", quotas: { any: { ...quota, ...given } }, ...queue }],
    ...rest,
  });
  const alone = (kueue) => ({ preset: "batch", components: only({ kuberay: false, trainingOperator: false, kueue }) });
  const specOf = (...args) => platform(alone(kueueOf(...args))).get("ClusterQueue/q").spec;
  const resourceIn = (spec, wanted) => spec.resourceGroups[0].flavors[0].resources.find(({ name }) => name === wanted);

  test.each([
    [{}, { reclaimWithinCohort: "Any" }],
    [
      { preemption: { withinClusterQueue: "LowerPriority" } },
      { reclaimWithinCohort: "Any", withinClusterQueue: "LowerPriority" },
    ],
    [{ preemption: { reclaimWithinCohort: "Never" } }, { reclaimWithinCohort: "Never" }],
    [{ cohort: undefined }, undefined],
  ])("with %j, preemption is %j", (queue, preemption) => expect(specOf(queue).preemption).toEqual(preemption));

  test("a limit reaches the one resource that it names", () => {
    const spec = specOf({}, { borrowingLimit: { gpu: 2 }, lendingLimit: { gpu: 1 } });
    expect(resourceIn(spec, "nvidia.com/gpu")).toMatchObject({
      nominalQuota: "4",
      borrowingLimit: "2",
      lendingLimit: "1",
    });
    expect(resourceIn(spec, "cpu")).toEqual({ name: "cpu", nominalQuota: "8" });
  });

  test("disk is covered, and lent only if it has a quota of the user's", () => {
    expect(resourceIn(specOf(), "ephemeral-storage")).toMatchObject({ nominalQuota: "1Pi", lendingLimit: "0" });
    expect(resourceIn(specOf({}, { other: { "ephemeral-storage": "1Ti" } }), "ephemeral-storage")).toEqual({
      name: "ephemeral-storage",
      nominalQuota: "1Ti",
    });
  });

  test("a priority class has its value at the top", () => {
    const { get } = platform(alone(kueueOf({}, {}, { priorityClasses: [{ name: "urgent", value: 9 }] })));
    expect(get("WorkloadPriorityClass/urgent").value).toBe(9);
  });

  const borrows = { borrowWithinCohort: { policy: "LowerPriority" } };
  test.each([
    [
      "borrowingLimit: has no effect without a `cohort`",
      kueueOf({ cohort: undefined }, { borrowingLimit: { gpu: 1 } }),
    ],
    ["borrowWithinCohort: has no effect without", kueueOf({ cohort: undefined, preemption: borrows })],
    ["borrowWithinCohort: needs a", kueueOf({ preemption: { ...borrows, reclaimWithinCohort: "Never" } })],
    ["lends more nvidia.com/gpu than", kueueOf({}, { lendingLimit: { gpu: 5 } })],
    ["limits amd.com/gpu, of which", kueueOf({}, { borrowingLimit: { other: { "amd.com/gpu": 1 } } })],
    [
      "without a `parent`",
      kueueOf({}, {}, { cohorts: [{ name: "lab", quotas: { any: { ...quota, lendingLimit: { gpu: 1 } } } }] }),
    ],
  ])("%s", (message, kueue) => expect(() => blueprintOf(alone(kueue))).toThrow(message));

  test("a default that the queue does not cover is refused, unless it is zero", () => {
    const withLimits = (limitRange) => configOf({ clusterQueue: "q", limitRange }, {}, { kueue: kueueOf() });
    expect(() => blueprintOf(withLimits({ default: { "amd.com/gpu": 1 } }))).toThrow(
      '"q" has no quota of amd.com/gpu, which LimitRange/vision/quota-defaults gives',
    );
    blueprintOf(withLimits({ max: { "amd.com/gpu": 1, "ephemeral-storage": "1Ti" } }));
  });

  test("and so is one in an overlay", () => {
    const range = core("LimitRange", "default/own", {
      spec: { limits: [{ type: "Container", max: { "amd.com/gpu": 1 } }] },
    });
    const config = { ...alone({ defaultQueue: quota }), overlays: { own: { objects: [range] } } };
    expect(() => blueprintOf(config)).toThrow('"default" has no quota of amd.com/gpu');
  });
});

describe.skipIf(!HAS_UPSTREAM)("settings that could not take effect", () => {
  const quota = { cpu: 4, memory: "8Gi" };
  const queued = (queue, team = {}) =>
    configOf(
      { clusterQueue: "q", ...team },
      {},
      {
        kueue: {
          flavors: [{ name: "a" }, { name: "b" }],
          clusterQueues: [{ name: "q", quotas: { a: quota }, ...queue }],
        },
      },
    );
  const domains = { oauth2Proxy: { emailDomains: ["example.com"] } };

  test.each([
    ['`namespaces` of "q" leave out vision', queued({ namespaces: ["other"] })],
    [
      "quotas.b: has no ephemeral-storage",
      queued({ quotas: { a: { ...quota, other: { "ephemeral-storage": "9Gi" } }, b: quota } }),
    ],
    ["profiles[0].owner: is in none of", configOf({ owner: "ada@example.org" }, {}, domains)],
    ["selfService: has no effect", configOf({}, { selfService: true })],
  ])("are refused: %s", (message, config) => expect(() => blueprintOf(config)).toThrow(message));

  test("a person who may have only kubectl gets one warning", () => {
    const contributors = ["bo@example.org", "cy@example.org", "josé@example.com"].map((email) => ({ email }));
    expect(
      blueprintOf(configOf({ contributors }, {}, domains)).warnings.filter((each) => each.includes("contributors")),
    ).toEqual([
      expect.stringMatching(/contributors\[0\].email, like 1 more: is in none of/),
      expect.stringMatching(/contributors\[2\].email: has a letter outside ASCII/),
    ]);
  });

  test("a queue, labels and the token can be given to all teams at once", () => {
    const defaults = { clusterQueue: "default", labels: { site: "eu", cost: "1" }, pipelinesToken: true };
    const profiles = [vision, { name: "ads", owner: "bo@example.com", labels: { cost: "2" }, pipelinesToken: false }];
    const { get } = platform({ components: { kueue: { defaultQueue: quota }, profiles: { profiles, defaults } } });
    const seen = ({ name }) => [
      namespaceLabelsOf(get(`Profile/${name}`)),
      get(`LocalQueue/${name}/default`).spec.clusterQueue,
      Boolean(get(`PodDefault/${name}/access-ml-pipeline`)),
    ];
    expect(profiles.map(seen)).toEqual([
      [{ site: "eu", cost: "1" }, "default", true],
      [{ site: "eu", cost: "2" }, "default", false],
    ]);
  });

  test("the labels of many teams are named once", () => {
    const profiles = ["a", "b", "c"].map((name) => ({ ...vision, name, labels: { cost: "1" } }));
    expect(needingCluster(blueprintOf(configOf({}, { profiles })))).toEqual([
      expect.stringContaining("profiles[0].labels, and that of 2 more: "),
    ]);
  });

  test("a link stays as typed, under every setting that rewrites", () => {
    const links = [
      { text: "ghcr.io/kubeflow/a:1 on cluster.local", url: "https://wiki.example.com/kubeflow/kubeflow-gateway" },
    ];
    const users = [{ email: "ada@example.com", groups: ["teams/kubeflow/kubeflow-gateway"] }];
    const { objects } = platform({
      ...configOf({}, {}, { dashboard: { links }, dex: { users } }),
      ...{ gateway: { name: "edge" }, clusterDomain: "corp.internal", images: { registry: "reg.local" } },
    });
    for (const typed of [links[0].text, links[0].url, users[0].groups[0]])
      expect(JSON.stringify(objects).includes(typed), typed).toBe(true);
  });
});
