// The middle step, as tables: a plan, what the cluster and the state held, and a mode go in, and decisions come out.
import { describe, expect, test } from "vitest";
import { ownObjects } from "../../src/blueprint/blueprint";
import { Cluster } from "../../src/cluster/cluster";
import { Inventory } from "../../src/cluster/inventory";
import { decide } from "../../src/engine/decide";
import type { Mode } from "../../src/engine/mode";
import { HASHED_CRD, parseUrn, tokenOf } from "../../src/engine/names";
import { stateOf } from "../../src/engine/observe/state";
import { Inputs } from "../../src/engine/register/inputs";
import { Values } from "../../src/engine/values";
import { stableId } from "../../src/manifest";
import { core, definition, deployment, namespace, service, webhook, widget } from "../support/objects";
import { blueprintOf } from "../support/platform";
import { HAS_UPSTREAM, only } from "../support/upstream";

const UPDATE: Mode = {
  ...{ target: "cluster", isPreview: false, gates: true, waits: true },
  ...{ hashesCrds: true, copiesProvider: true },
};
const PREVIEW = { isPreview: true, waits: false };
const NO_GATES = { gates: false, waits: false, hashesCrds: false };

const PLATFORM = "kubeflow:index:Kubeflow";
const urn = (types, name) => `urn:pulumi:test::kubeflow::${types}::${name}`;
const annotated = (object, annotations) => ({
  ...object,
  metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, ...annotations } },
});
const ownedBy = (owner, object, more = {}) => annotated(object, { "pulumi-kubeflow/owner": owner, ...more });
const ours = (object, more = {}) => ownedBy("kubeflow/test/ml", object, more);
const record = (object, types = PLATFORM) => ({
  [urn(`${types}$kubeflow:index:Overlay$kubernetes:core/v1:${object.kind}`, `ml-overlays/${stableId(object)}`)]: {
    outputs: object,
  },
});

const settings = core("ConfigMap", "a/settings", { data: { a: "b" } });
const claim = core("PersistentVolumeClaim", "a/data", { spec: { accessModes: ["ReadWriteOnce"] } });
const app = deployment("a/app");
const reselected = { ...app, spec: { ...app.spec, selector: { matchLabels: { app: "old" } } } };

/** Decides for a `Kubeflow` called ml with these objects. Without `live`, the cluster could not be read. */
function decided({ own = [settings], args = {}, live, mode = {}, aliases = [], recorded, ...seen }: any) {
  const overlays = { own: { objects: [namespace("a"), ...own] } };
  const blueprint = blueprintOf({ preset: "trainer", components: only({}), overlays, ...args });
  const root = {
    urn: parseUrn(urn(PLATFORM, "ml")),
    former: aliases.map(parseUrn),
    type: PLATFORM,
    hasAliasedAncestor: false,
  };
  const parents = [...blueprint.catalog.holders].map(([id, path]) => [
    id,
    parseUrn(urn([PLATFORM, ...path.map(tokenOf)].join("$"), `ml-${id}`)),
  ]);
  const decisions = decide(
    {
      ...{ blueprint, root, objects: ownObjects(blueprint), parents: new Map(parents as any) },
      ...{ owner: "kubeflow/test/ml", stateId: "one", formerNames: root.former.map(({ name }) => name) },
      ...{ findings: [], pullSecrets: [], awaitsOthers: false },
      inventory: live && new Inventory(live),
      unreachable: live ? undefined : "It is down.",
      state: recorded && stateOf(recorded, blueprint, root),
      ...seen,
    },
    { ...UPDATE, ...mode },
  );
  const of = (object) =>
    [...decisions.objects.values()].find(
      ({ step }) => step.object.metadata.name === object.metadata.name && step.object.kind === object.kind,
    )!;
  return { ...decisions, of, outcome: decisions.refusal?.message ?? "goes on" };
}

const managerOf = ({ object }) => object.metadata.annotations["pulumi.com/patchFieldManager"];
const outcomes = (rows) =>
  test.each(rows)("%s", (_, given, outcome) => {
    const decisions = decided(given);
    expect(decisions.outcome).toMatch(outcome as string);
    expect(decisions.objects.size > 0).toBe(outcome === "goes on");
  });

describe.skipIf(!HAS_UPSTREAM)("a setting that only an update of a cluster carries out", () => {
  const profiles = { profiles: [{ name: "team", owner: "ada@example.com", suspend: true }] };
  const args = { protectData: false, components: only({ istio: true, gateway: true, profiles }) };
  const refusal = /suspend: takes effect only in a `pulumi up` that can reach the cluster/;
  outcomes([
    ["is refused when rendering to a folder", { args, mode: { target: "folder" } }, refusal],
    ["and when the cluster cannot be read", { args, mode: NO_GATES }, refusal],
    ["but not in a preview", { args, mode: PREVIEW }, "goes on"],
  ]);
});

describe.skipIf(!HAS_UPSTREAM)("adoption", () => {
  const adopt = { adopt: true };
  outcomes([
    ["an object that somebody else made is refused", { live: [settings] }, "somebody else made"],
    ["and so with the gates off", { live: [settings], mode: NO_GATES }, "somebody else made"],
    ["another stack's is refused", { live: [ownedBy("other/test/ml", settings)] }, "belong to other/test/ml"],
    ["`adopt` takes it over", { live: [settings], args: adopt }, "goes on"],
    [
      "unless a field that cannot change differs",
      { own: [app], live: [reselected], args: adopt },
      "its spec.selector differs",
    ],
    ["or the cluster cannot be read", { args: adopt, mode: NO_GATES }, "This run would adopt objects"],
  ]);

  test.each([
    [settings, {}, {}, "objects", "pulumi-kubeflow"],
    [settings, {}, { copiesProvider: false }, "given", "pulumi-kubeflow"],
    [settings, adopt, {}, "adopt", "kubectl"],
    [settings, adopt, NO_GATES, "adopt", "pulumi-kubeflow"],
    [claim, adopt, {}, "adopt", "pulumi-kubeflow"],
    [definition(), adopt, { hashesCrds: false }, "adopt", "pulumi-kubeflow"],
    [definition(), adopt, {}, "crds", undefined],
  ])("$kind with %j in the mode %j", (object, args, mode, provider, manager) => {
    const decision = decided({ own: [object], live: [], args, mode }).of(object);
    expect([decision.provider, managerOf(decision)]).toEqual([provider, manager]);
  });

  test.each([
    ["a credential that the cluster holds is kept", "in-use", undefined, { value: "in-use" }],
    ["one that is being rotated is not", "in-use", { rotation: 1 }, undefined],
    ["nor is one that upstream publishes", undefined, undefined, undefined],
  ])("%s", (_, held, clientSecret, kept) => {
    const components = only({ istio: { existing: {} }, gateway: true, dex: { clientSecret } });
    const shipped = blueprintOf({ components })
      .upstream.objectsOf("dex")
      .find(({ metadata }) => metadata.name === "dex-oidc-client")!;
    const live = [held ? { ...shipped, data: { OIDC_CLIENT_SECRET: btoa(held) } } : shipped];
    expect([...decided({ live, args: { ...adopt, components } }).credentials.values()].at(0)).toEqual(kept);
  });
});

describe.skipIf(!HAS_UPSTREAM)("upgrade", () => {
  const from = (component) => [ours(settings, { "pulumi-kubeflow/component": component })];
  const inKatib = urn(`${PLATFORM}$kubeflow:index:Katib$kubernetes:core/v1:ConfigMap`, "ml-katib/ConfigMap/a/settings");
  test.each([
    ["an object that has not moved needs no alias", { live: from("overlays") }, []],
    ["one that another component held has that URN", { live: from("katib") }, [inKatib]],
    ["with the gates off it has every component's", { live: [], mode: NO_GATES }, expect.arrayContaining([inKatib])],
  ])("%s", (_, given, aliases) => expect(decided(given).of(settings).options.aliases).toEqual(aliases));

  const native = "kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition";
  test.each([
    [true, HASHED_CRD, native],
    [false, native, HASHED_CRD],
  ])("with hashesCrds %s a CRD is a %s, and may have been the other", (hashesCrds, type, former) =>
    expect(decided({ own: [definition()], live: [], mode: { hashesCrds } }).of(definition())).toMatchObject({
      type,
      options: { aliases: [{ type: former }] },
    }),
  );

  outcomes([
    [
      "a CRD may not lose a version in which objects are stored",
      { own: [definition()], live: [ours({ ...definition(), status: { storedVersions: ["v1beta1"] } })] },
      "would lose v1beta1",
    ],
  ]);

  const posted = { managedFields: [{ manager: "pulumi-kubernetes", operation: "Update" }] };
  const older = definition("Widget", { versions: [{ name: "v1", schema: {} }] });
  test.each([
    ["an unchanged object", [app], [ours(app)], {}],
    ["a replacement", [app], [ours(reselected)], { skip: true }],
    ["an adopted object", [app], [ours(app, { "pulumi.com/patchFieldManager": "kubectl" })], { skip: true }],
    [
      "what a provider posted",
      [app],
      [ours({ ...app, metadata: { ...app.metadata, ...posted } })],
      { skipIfRefused: true },
    ],
    ["an object whose CRD changes", [widget("a/w"), definition()], [ours(older)], { skipIfRefused: true }],
  ])("the dry run of %s", (_, own, live, preview) =>
    expect(decided({ own, live, mode: PREVIEW }).of(own[0]).preview).toMatchObject({
      skip: false,
      skipIfRefused: false,
      ...preview,
    }),
  );

  test.each([
    ["pulumi-kubernetes", "Update", 422, true],
    ["pulumi-kubernetes", "Update", 200, false],
    ["pulumi-kubeflow", "Apply", 422, false],
  ])(
    "what %s wrote by %s, with a dry run that gives %i, is skipped: %s",
    async (manager, operation, status, isSkipped) => {
      const live = ours({ ...settings, metadata: { ...settings.metadata, managedFields: [{ manager, operation }] } });
      const cluster = new Cluster({ server: "test", send: async () => ({ status, body: {} }) } as any);
      const inputs = new Inputs(
        new Values([]),
        { pathsIn: () => [] } as any,
        expect.unreachable,
        { ...UPDATE, ...PREVIEW },
        cluster,
      );
      expect("pending" in (await inputs.of(decided({ live: [live], mode: PREVIEW }).of(settings)))).toBe(isSkipped);
    },
  );

  test("only a new object's dry run depends on its webhook being up", () => {
    const own = [
      widget("a/w"),
      definition(),
      deployment("a/hook"),
      service("a/hook"),
      webhook("hook", "a/hook", "example.com/widgets"),
    ];
    const gatesWith = (live) => decided({ own, live, mode: PREVIEW }).of(own[0]).preview!.skipUnlessPassed;
    expect([gatesWith([]).length, gatesWith([ours(own[0])]).length]).toEqual([1, 0]);
  });
});

describe.skipIf(!HAS_UPSTREAM)("renaming", () => {
  const renamed = { live: [ownedBy("kubeflow/test/old", settings)] };
  const wrapped = `a:b:Wrapper$${PLATFORM}`;
  const below = ours(settings, { "pulumi-kubeflow/owner-type": wrapped });
  const reparented = { live: [below], recorded: record(below, wrapped) };
  outcomes([
    ["a new name with no alias is refused", renamed, 'pass `aliases: [{ name: "old" }]`'],
    ["with the alias it goes on", { ...renamed, aliases: [urn(PLATFORM, "old")] }, "goes on"],
    ["a new parent with no alias is refused", reparented, `pass \`aliases: ["${urn(wrapped, "ml")}"]\``],
    ["and goes on with it", { ...reparented, aliases: [urn(wrapped, "ml")] }, "goes on"],
  ]);

  test("an object has its URN under each of the root's aliases", () =>
    expect(decided({ live: [], aliases: [urn(wrapped, "old")] }).of(settings).options.aliases).toEqual([
      urn(`${wrapped}$kubeflow:index:Overlay$kubernetes:core/v1:ConfigMap`, "old-overlays/ConfigMap/a/settings"),
    ]));

  test("of two objects that differ only in kustomize's hash, the one that was there keeps its resource", () => {
    const twins = ["2b4f5g6h7k", "8m9t2b4f5g"].map((hash) => core("ConfigMap", `a/settings-${hash}`));
    const { of } = decided({ own: twins, live: [ours(twins[1])] });
    expect(twins.map((twin) => of(twin).options.aliases)).toEqual([[], [{ name: "ml-overlays/ConfigMap/a/settings" }]]);
  });
});

describe.skipIf(!HAS_UPSTREAM)("resuming", () => {
  const inState = (id) => [ours(namespace("a"), { "pulumi-kubeflow/state": id })];
  outcomes([
    [
      "what a killed run wrote and did not record is taken up",
      { live: [...inState("one"), ours(settings)] },
      "goes on",
    ],
    ["what another state of the same name wrote is not", { live: inState("two") }, "another Pulumi state"],
    ["unless it is adopted", { live: inState("two"), args: { adopt: true } }, "goes on"],
  ]);

  const running = (availableReplicas) => [
    ours({
      ...app,
      spec: { ...app.spec, replicas: 1 },
      status: { replicas: 1, updatedReplicas: 1, availableReplicas },
    }),
  ];
  test.each([
    ["a new workload is waited for", { live: [] }, false],
    ["so is one that the last run left unready", { live: running(0) }, false],
    ["one that is ready needs no second look", { live: running(1) }, true],
    ["a preview waits for none", { live: running(0), mode: PREVIEW }, undefined],
    ["nor does a run with the gates off", { live: running(0), mode: NO_GATES }, undefined],
  ])("%s", (_, given, wasReady) => expect(decided({ own: [app], ...given }).of(app).wait?.wasReady).toBe(wasReady));
});

describe.skipIf(!HAS_UPSTREAM)("the order of sending", () => {
  const reader = (name, configMap, readinessProbe?) => {
    const made = deployment(`a/${name}`);
    const [container] = made.spec.template.spec.containers;
    Object.assign(container, { envFrom: [{ configMapRef: { name: configMap } }], readinessProbe });
    return made;
  };
  const [slowSettings, unread] = ["slow", "unread"].map((name) => core("ConfigMap", `a/${name}`));
  const late = { tcpSocket: { port: 80 }, initialDelaySeconds: 30 };
  const own = [settings, slowSettings, unread, reader("quick", "settings"), reader("slow", "slow", late)];
  test.each([
    ["what a slow starter needs goes first, and what no pod needs goes last", { live: [] }, [50, 20, 0]],
    ["an object that exists takes no turn", { live: [ours(settings)] }, [50, undefined, 0]],
    ["nor does any in a preview", { live: [], mode: PREVIEW }, [undefined, undefined, undefined]],
  ])("%s", (_, given, priorities) => {
    const { of } = decided({ own, ...given });
    expect([slowSettings, settings, unread].map((object) => of(object).priority)).toEqual(priorities);
  });
});

describe.skipIf(!HAS_UPSTREAM)("protection", () => {
  test.each([
    [[claim], {}, {}, ["Namespace", "PersistentVolumeClaim"]],
    [[claim], { protectData: false }, {}, []],
    [[claim], { allowDelete: ["PersistentVolumeClaim/a/data"] }, {}, ["Namespace"]],
    [[claim], { allowDelete: ["PersistentVolumeClaim/b/data"] }, {}, ["Namespace", "PersistentVolumeClaim"]],
    [[settings, definition()], {}, {}, []],
    [[settings, definition()], {}, NO_GATES, ["CustomResourceDefinition", "Namespace"]],
  ])("row %$ protects the kinds that it lists", (own, args, mode, kinds) => {
    const all = [...decided({ own, args, mode, live: [] }).objects.values()];
    expect(all.flatMap(({ object, options }) => (options.protect ? object.kind : [])).sort()).toEqual(kinds);
  });

  test.each([
    ["PersistentVolumeClaim/former/katib-mysql", false],
    ["PersistentVolumeClaim/former/other", true],
  ])("with consent to lose %s, a component's claim is protected: %s", (id, isProtected) => {
    const components = only({ certManager: true, istio: true, gateway: true, katib: true });
    const args = { components, allowUnsafe: ["noLogin"], allowDelete: [id] };
    const { of } = decided({ args, mode: NO_GATES, recorded: {} });
    expect(Boolean(of(core("PersistentVolumeClaim", "kubeflow/katib-mysql")).options.protect)).toBe(isProtected);
  });

  test("only what allowDelete names and the plan has lost takes the place of its resource", () => {
    const other = core("PersistentVolumeClaim", "a/other");
    const allowDelete = ["PersistentVolumeClaim/a/data", "Profile/long-gone", "ConfigMap/a/settings"];
    const recorded = { ...record(ours(claim)), ...record(ours(other)), ...record(ours(settings)) };
    const { deletions, warnings } = decided({ args: { allowDelete }, live: [], recorded });
    expect(deletions).toEqual([{ id: allowDelete[0], urn: Object.keys(recorded)[0] }, { id: allowDelete[1] }]);
    expect(warnings).toEqual([
      expect.stringContaining("allowDelete names ConfigMap/a/settings, which the settings still"),
    ]);
  });

  const found = (more) => ({
    live: [],
    findings: [{ severity: "error", check: "a", problem: "It is lost.", fix: "", ...more }],
  });
  const leaving = { mode: NO_GATES, recorded: record(ours(claim)) };
  outcomes([
    ["a loss that the preflight found refuses an update", found({}), "It is lost."],
    ["and a preview", { ...found({}), mode: PREVIEW }, "It is lost."],
    ["a check that could not look refuses too", found({ couldNotLook: true }), "It is lost."],
    [
      "what `dependsOn` may bring is excused in a preview",
      { ...found({ mayArrive: true }), awaitsOthers: true, mode: PREVIEW },
      "goes on",
    ],
    ["but not in an update", { ...found({ mayArrive: true }), awaitsOthers: true }, "It is lost."],
    ["an update that cannot read the cluster is refused", {}, "It is down."],
    ["a preview goes on", { mode: PREVIEW }, "goes on"],
    ["with the gates off it may add objects", { mode: NO_GATES, recorded: record(ours(settings)) }, "goes on"],
    ["but not delete any", leaving, "would delete PersistentVolumeClaim/a/data"],
    ["nor when one check could not look", { ...leaving, ...found({ couldNotLook: true }) }, "would delete"],
    ["unless data is not protected", { ...leaving, args: { protectData: false } }, "goes on"],
  ]);
});
