import { describe, expect, test } from "vitest";
import { needingCluster, ownSteps } from "../../src/blueprint/blueprint";
import { idOf, parseManifests } from "../../src/manifest";
import { exportOf } from "../../src/report/export";
import { core, definition, deployment, namespace, widget } from "../support/objects";
import { blueprintOf } from "../support/platform";
import { HAS_UPSTREAM, only } from "../support/upstream";

function exported(config, former: any[] = []) {
  const blueprint = blueprintOf(config);
  const { files, warnings } = exportOf(blueprint, ownSteps(blueprint), { name: "ml", repositoryPath: "ml", former });
  const read = (path) => parseManifests(files.get(path)!, path).map(({ object }) => object);
  const waves = [...files.keys()].filter((path) => path.endsWith("objects.yaml")).map(read);
  const staying = (mark) =>
    waves
      .flat()
      .filter(({ metadata }) => mark(metadata.annotations))
      .map(idOf)
      .sort();
  const kept = staying((notes) => notes["kustomize.toolkit.fluxcd.io/prune"] === "disabled");
  expect(staying((notes) => notes["argocd.argoproj.io/sync-options"].includes("Prune=false"))).toEqual(kept);
  return { files, warnings, read, waves, kept, objects: waves.flat() };
}

describe("an export of overlays", () => {
  const database = { ...deployment("a/database"), kind: "StatefulSet" };
  database.spec.persistentVolumeClaimRetentionPolicy = { whenDeleted: "Delete" };
  const chosen = core("ConfigMap", "a/chosen", {
    metadata: { annotations: { "argocd.argoproj.io/sync-options": "Prune=false" } },
  });
  const data = [namespace("a"), definition(), widget("a/w"), core("Secret", "a/s"), database, chosen];
  const configOf = (objects, rest = {}) => ({ components: only({}), overlays: { own: { objects } }, ...rest });

  test("keeps Flux and Argo CD from pruning whatever may hold data, and names it when it leaves", () => {
    const { kept, objects } = exported(configOf([...data, deployment("a/app")]));
    expect(kept).toEqual(data.map(idOf).sort());
    expect(exported(configOf(data.filter(({ kind }) => kind !== "Secret")), objects).warnings).toEqual([
      expect.stringMatching(/Delete these yourself.*: Secret\/a\/s\.$/),
    ]);
  });

  test("has Flux prune only after the last wave, and under the name that every wave writes", () => {
    const all = exported(configOf(data)).read("flux/kustomizations.yaml");
    const [waves, last] = [all.slice(0, -1), all.at(-1)!];
    const after = [{ name: waves.at(-1)!.metadata.name }];
    expect(last.spec).toMatchObject({ path: "./ml", prune: true, deletionPolicy: "Orphan", dependsOn: after });
    const commonMetadata = { labels: { "kustomize.toolkit.fluxcd.io/name": last.metadata.name } };
    for (const { spec } of waves) expect(spec).toMatchObject({ prune: false, commonMetadata });
  });

  test("takes over others' fields only with `adopt`, and waits as long as `timeoutSeconds` says", () => {
    expect(exported(configOf(data)).files.get("apply.sh")).not.toContain("--force-conflicts");
    const script = exported(configOf(data, { adopt: true, timeoutSeconds: 77 })).files.get("apply.sh");
    expect(script).toMatch(/TIMEOUT:-77[^]*--force-conflicts/);
  });
});

describe.skipIf(!HAS_UPSTREAM)("an export of teams", () => {
  const vision = { name: "vision", owner: "ada@example.com", contributors: [{ email: "bo@example.com" }] };
  const admins = ["ops@example.com"];
  const configOf = (profiles, rest = {}) => ({
    components: only({
      istio: { existing: {} },
      gateway: true,
      dex: true,
      oauth2Proxy: true,
      dashboard: true,
      profiles,
    }),
    ...rest,
  });

  test("lets a person's access be pruned, keeps the team's wall, and ends with its owner", () => {
    const { kept, waves, objects } = exported(configOf({ profiles: [vision] }));
    expect(kept).toContain("NetworkPolicy/vision/without-sidecar");
    expect(kept).toContain("AuthorizationPolicy/vision/with-sidecar");
    expect(objects.map(idOf).filter((id) => id.includes("/user-bo-") && !kept.includes(id))).toHaveLength(2);
    expect(waves.at(-1)).toMatchObject([
      { metadata: { name: "namespaceAdmin", annotations: { user: vision.owner } }, subjects: [{ name: vision.owner }] },
      { kind: "Namespace", metadata: { name: "vision", annotations: { owner: vision.owner } } },
    ]);
    expect(kept).toEqual(expect.arrayContaining(waves.at(-1)!.map(idOf)));
  });

  test("names those who leave, and refuses to forget a profile without consent", () => {
    const { objects } = exported(configOf({ profiles: [vision] }));
    expect(exported(configOf({ profiles: [{ ...vision, contributors: [] }] }), objects).warnings).toEqual([
      expect.stringContaining("access of bo@example.com in vision."),
    ]);
    expect(() => exported(configOf({ profiles: [] }), objects)).toThrow("no longer has Profile/vision");
    const { warnings } = exported(configOf({ profiles: [] }, { allowDelete: ["Profile/vision"] }), objects);
    expect(warnings[0]).toMatch(/Delete these yourself.*Profile\/vision/);
  });

  test("gives `admins` their role, and cannot hold them where profiles are not declared", () => {
    const { objects, warnings } = exported(configOf({ profiles: [vision], admins }));
    expect(objects.map(idOf)).toContain("RoleBinding/vision/user-ops-example-com-clusterrole-admin");
    expect(warnings).toEqual([expect.stringContaining("components.profiles.admins")]);
    for (const profiles of [{ profiles: [vision], selfService: true }, { profiles: [] }])
      expect(needingCluster(blueprintOf(configOf({ ...profiles, admins })))).toEqual([
        expect.stringContaining("components.profiles.admins"),
      ]);
  });

  test("restarts Kueue when its integrations change", () => {
    const [one, other] = [true, false].map((jobset) => {
      const blueprint = blueprintOf({ components: only({ kueue: true, jobset }) });
      const own = ownSteps(blueprint).flatMap(({ component, object }) => (component === "kueue" ? object : []));
      blueprint.catalog.specOf("kueue")!.inWaves!(own, [], blueprint);
      return own.find(({ kind }) => kind === "Deployment")!.spec.template;
    });
    expect(one).not.toEqual(other);
  });
});
