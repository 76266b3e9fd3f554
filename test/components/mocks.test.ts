import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { compareSync } from "bcryptjs";
import { describe, expect, test } from "vitest";
import * as kf from "../../src";
import { inFolder } from "../../src/cli/command";
import { addressOf } from "../../src/engine/observe/access";
import { copyProvider, UPSERTS } from "../../src/engine/register/provider-copy";
import { isSecretValue, underMocks, valueOf } from "../support/mocks";
import { core, definition, deployment, namespace, widget } from "../support/objects";
import { folderOf } from "../support/run";
import { HAS_UPSTREAM, nextRelease, only, RELEASE } from "../support/upstream";

const objects = [
  widget("a/w"),
  deployment("a/app"),
  definition(),
  namespace("a"),
  core("PersistentVolumeClaim", "a/data", { spec: {} }),
];
// The SDK takes most of a minute to serialise the platform's schemas, which say nothing about wiring.
const transform = (object) => void object.spec?.versions?.forEach((version) => delete version.schema);
const lean = { ...RELEASE, transform };

describe("Overlay", () => {
  test("registers one resource for each object, with its direct needs", async () => {
    const { find, objects: registered } = await underMocks(() => new kf.Overlay("own", { objects }));
    expect(registered).toHaveLength(5);
    expect(find("Widget/a/w")).toMatchObject({
      type: "kubernetes:example.com/v1:Widget",
      needs: ["own/CustomResourceDefinition/widgets.example.com", "own/Namespace/a"],
    });
    expect(find("Namespace/a").type).toBe("kubernetes:core/v1:Namespace");
    expect(find("Widget/a/w").aliases).toContain("kubernetes:example.com/v1beta1:Widget");
    expect(find("CustomResourceDefinition/widgets.example.com").inputs.metadata.annotations["pulumi.com/waitFor"]).toBe(
      "condition=Established",
    );
  });

  test("protects data unless told not to", async () => {
    const guarded = async (args) =>
      (await underMocks(() => new kf.Overlay("own", { objects, ...args }))).resources
        .filter(({ protect }) => protect)
        .map(({ name }) => name)
        .sort();
    expect(await guarded({})).toEqual(["own/Namespace/a", "own/PersistentVolumeClaim/a/data", "own/protectData"]);
    expect(await guarded({ gates: false })).toContain("own/CustomResourceDefinition/widgets.example.com");
    expect(await guarded({ protectData: false })).toEqual([]);
  });

  test("binds an Output at its leaf, keeps a secret secret, and leaves text as text", async () => {
    const data = {
      plain: "((kubeflow:other)) $& ${x}",
      later: pulumi.output("$1\n: 'x"),
      hidden: pulumi.secret("hunter2"),
    };
    const { find } = await underMocks(
      () =>
        new kf.Overlay("own", {
          objects: [core("ConfigMap", "c", { data }), core("Secret", "s", { stringData: { a: "b" } })],
        }),
    );
    const sent = find("ConfigMap/default/c").inputs.data;
    expect(sent.plain).toEqual(data.plain);
    expect(sent.later).toBe("$1\n: 'x");
    expect(isSecretValue(sent.hidden)).toBe(true);
    expect(isSecretValue(find("Secret/default/s").inputs.stringData)).toBe(true);
    expect(find("own").inputs).toEqual({});
  });

  test("text that looks like a placeholder of this very component stays text", async () => {
    const forged = ["((kubeflow:objects.0.stringData.a))", "((kubeflow~:a))"];
    const secret = core("Secret", "s", { stringData: { a: pulumi.secret("hunter2") } });
    const { find } = await underMocks(
      () => new kf.Overlay("own", { objects: [secret, widget("a/w", { spec: { forged } })] }),
    );
    expect(find("Widget/a/w").inputs.spec).toEqual({ forged });
  });

  test("the checksum of a Secret cannot be worked out from its content", async () => {
    const volumes = [{ name: "s", secret: { secretName: "s" } }];
    const both = [core("Secret", "a/s", { stringData: { a: "hunter2" } }), deployment("a/app", { volumes })];
    const checksum = async () =>
      (await underMocks(() => new kf.Overlay("own", { objects: both }))).find("Deployment/a/app").inputs.spec.template
        .metadata.annotations["pulumi-kubeflow/secret-checksum"].value;
    expect(await checksum()).not.toBe(await checksum());
  });

  test("an unknown value hides only its own leaf", async () => {
    const program = () => {
      const unknown = new k8s.core.v1.ConfigMap("source").metadata.uid;
      return new kf.Overlay("own", { objects: [core("ConfigMap", "c", { data: { known: "a", unknown } })] });
    };
    expect((await underMocks(program, { preview: true })).find("ConfigMap/default/c").inputs.data).toEqual({
      known: "a",
      unknown: pulumi.runtime.unknownValue,
    });
  });

  test("honours the caller's provider, parent, dependsOn, protect and transformations", async () => {
    const { find, objects: registered } = await underMocks(() => {
      const [provider, parent, first] = [
        new k8s.Provider("mine"),
        new pulumi.ComponentResource("my:index:Group", "group"),
        new pulumi.CustomResource("my:index:Thing", "first"),
      ];
      const transformations = [({ props, opts }) => ({ props: { ...props, marked: true }, opts })];
      const overlay = new kf.Overlay(
        "own",
        { objects, protectData: false },
        { provider, parent, dependsOn: [first], protect: true, transformations },
      );
      new pulumi.CustomResource("my:index:Thing", "last", {}, { dependsOn: [overlay] });
    });
    expect(
      registered.filter(
        ({ provider, protect, inputs, path }) =>
          provider.includes("::mine::") && protect && inputs.marked && path.startsWith("my:index:Group$"),
      ),
    ).toHaveLength(5);
    expect(find("Namespace/a").needs).toEqual(["first"]);
    expect(find("last").needs).toHaveLength(7);
  });

  test.each([false, true])("adopts through a copy of the provider that upserts (preview: %s)", async (preview) => {
    const { find, objects: registered } = await underMocks(
      () => {
        const settings = { kubeconfig: pulumi.secret("mine"), context: "c", enableServerSideApply: false };
        new kf.Overlay(
          "own",
          { objects, adopt: true },
          { provider: new k8s.Provider("mine", settings), protect: true },
        );
      },
      { preview },
    );
    expect(registered.filter(({ provider }) => provider.includes("::own/adopt::"))).toHaveLength(5);
    expect(find("own/adopt").inputs).toEqual({
      ...find("mine").inputs,
      enableServerSideApply: "true",
      upsertExistingObjects: "true",
      enableConfigMapMutable: "true",
    });
    expect(isSecretValue(find("own/adopt").inputs.kubeconfig)).toBe(true);
    expect(find("own/adopt").protect).toBe(false);
  });

  test("the copy of the default provider has the stack's settings", async () => {
    const config = { "kubernetes:kubeconfig": "mine", "kubernetes:context": "c", "other:context": "d" };
    pulumi.runtime.setAllConfig(config, ["kubernetes:kubeconfig"]);
    const { find } = await underMocks(() => new kf.Overlay("own", { objects, adopt: true }));
    pulumi.runtime.setAllConfig({}, []);
    const { kubeconfig, ...rest } = find("own/adopt").inputs;
    expect(isSecretValue(kubeconfig)).toBe(true);
    expect(kubeconfig.value).toBe("mine");
    expect(rest).toEqual({
      context: "c",
      enableServerSideApply: "true",
      upsertExistingObjects: "true",
      enableConfigMapMutable: "true",
    });
  });

  test("a provider whose settings cannot be copied does not adopt on the ambient cluster", async () => {
    await underMocks(() => {
      const provider = new (pulumi.ProviderResource as any)("kubernetes", "remote");
      expect(() => copyProvider("copy", UPSERTS, provider, provider)).toThrow("does not show its settings");
    });
  });

  test("bad settings throw before anything is registered", async () => {
    const { resources } = await underMocks(() => {
      expect(() => new kf.Overlay("own", { objects, timeoutSecs: 1 } as any)).toThrow(
        'timeoutSecs: unknown key. Did you mean "timeoutSeconds"?',
      );
      expect(() => new kf.Overlay("own", { objects, path: "." })).toThrow("give exactly one of");
      expect(() => new kf.Overlay("own", { objects, after: [{} as any] })).toThrow("after[0]: must be a component");
      expect(
        () => new kf.Overlay("own", { objects: [core("ConfigMap", "c", { metadata: { name: pulumi.output("c") } })] }),
      ).toThrow("must be plain values");
      expect(() => new kf.Katib("katib", {} as any)).toThrow(/certManager: is required[^]*gateway: is required/);
    });
    expect(resources.filter(({ type }) => type !== "pulumi:pulumi:Stack")).toEqual([]);
  });
});

test("a secret in stack config stays secret, and what must be plain stays plain", async () => {
  const gateway = JSON.stringify({ name: "edge", hostname: "ml.example.com" });
  pulumi.runtime.setAllConfig({ "kubeflow:gateway": gateway, "kubeflow:clusterDomain": "corp.internal" }, [
    "kubeflow:gateway",
  ]);
  const args = kf.argsFromConfig();
  pulumi.runtime.setAllConfig({}, []);
  expect(args.clusterDomain).toBe("corp.internal");
  expect(args.gateway!.name).toBe("edge");
  expect(await pulumi.isSecret(args.gateway!.hostname as any)).toBe(true);
});

test("a secret's neighbours that the stack's file has in the clear stay plain, and a label is text", async () => {
  const team = (owner) => ({
    profiles: { profiles: [{ name: "a", owner, quota: { cpu: "4" }, labels: { cost: 4711 } }] },
  });
  const folder = folderOf({
    "Pulumi.yaml": { name: "ml", stackConfigDir: "stacks" },
    [`stacks/Pulumi.${pulumi.getStack()}.yaml`]: { config: { "kubeflow:components": team({ secure: "v1:abc" }) } },
  });
  pulumi.runtime.setAllConfig({ "kubeflow:components": JSON.stringify(team("a@example.com")) }, [
    "kubeflow:components",
  ]);
  const args: any = inFolder(folder, () => kf.argsFromConfig());
  pulumi.runtime.setAllConfig({}, []);
  const [{ owner, quota, labels }] = args.components.profiles.profiles;
  expect([await pulumi.isSecret(owner), quota, labels]).toEqual([true, { cpu: "4" }, { cost: "4711" }]);
});

test("the probes use the given provider's cluster, which in a preview may be known or not", async () => {
  const { result } = await underMocks(
    () =>
      [{ kubeconfig: "known", context: "c" }, { kubeconfig: pulumi.output((pulumi as any).unknown) }].map((args, at) =>
        addressOf(new k8s.Provider(`p${at}`, args)),
      ),
    { preview: true },
  );
  expect(await Promise.all(result)).toEqual([{ kubeconfig: "known", context: "c" }, undefined]);
});

describe.skipIf(!HAS_UPSTREAM)("on upstream's manifests", () => {
  test("a user's stack of Trainer and Kueue", async () => {
    const { find, result } = await underMocks(() => {
      const trainer = new kf.Trainer("trainer", { ...lean, runtimes: ["torch-distributed"] });
      return { trainer, kueue: new kf.Kueue("kueue", { integrations: [trainer, kf.KubeRay.existing()], transform }) };
    });
    expect(find("ClusterTrainingRuntime/torch-distributed").needs).toContain(
      "trainer-manager/Deployment/kubeflow-system/kubeflow-trainer-controller-manager",
    );
    expect(find("Deployment/kueue-system/kueue-controller-manager").needs).toContain(
      "trainer-crds/CustomResourceDefinition/trainjobs.trainer.kubeflow.org",
    );
    expect(
      find("Deployment/kueue-system/kueue-controller-manager").inputs.spec.template.spec.containers[0].image,
    ).toContain("v0.16");
    expect(result.trainer.provides).toMatchObject({
      namespaces: ["kubeflow-system"],
      kinds: expect.arrayContaining(["TrainJob.trainer.kubeflow.org"]),
    });
    expect(Object.isFrozen(result.trainer.provides.kinds)).toBe(true);
    expect(await valueOf(result.kueue.integrations)).toMatchObject({
      kuberay: { reason: "NotChecked" },
      trainingOperator: { reason: "NotEnabled" },
    });
  });

  test("every component can be made alone from its prerequisites, and no object is made twice", async () => {
    const { objects: registered, find } = await underMocks(() => {
      const [certManager, istio] = [new kf.CertManager("cert", lean), new kf.Istio("istio", lean)];
      const gateway = new kf.Gateway("gateway", {
        istio,
        hostname: pulumi.output("ml.example.com"),
        allowUnsafe: ["plainHttp"],
      });
      const login = new kf.OAuth2Proxy("proxy", { gateway, dex: new kf.Dex("dex", { gateway }) });
      const given = { certManager, gateway, transform, after: [login] };
      new kf.KServe("kserve", { ...given, knative: new kf.Knative("knative", given) });
      new kf.Dashboard("dashboard", { profiles: new kf.Profiles("profiles", given) });
      for (const Component of [
        kf.Pipelines,
        kf.Katib,
        kf.Notebooks,
        kf.Tensorboards,
        kf.Volumes,
        kf.ModelRegistry,
        kf.SparkOperator,
      ])
        new Component(Component.name, given);
    });
    const ids = registered.map(({ type, name }) => `${type} ${name.slice(name.indexOf("/"))}`);
    expect(ids.length).toBeGreaterThan(600);
    expect(ids.length - new Set(ids).size).toBe(0);
    expect(find("VirtualService/kubeflow/katib-ui").inputs.spec.hosts).toEqual(["ml.example.com"]);
    expect(find("Secret/oauth2-proxy/oauth2-proxy").inputs.stringData.value["client-secret"]).toBe(
      find("Secret/auth/dex-oidc-client").inputs.stringData.value.OIDC_CLIENT_SECRET,
    );
  });

  test("a component's dependsOn reaches each of its objects, even those that follow a prerequisite's", async () => {
    const { objects: registered } = await underMocks(() => {
      const first = new pulumi.CustomResource("my:index:Thing", "first");
      const after = [new kf.Overlay("base", { ...lean, objects: [namespace("a")] })];
      new kf.Overlay("own", { after, objects: objects.slice(0, 3) }, { dependsOn: [first] });
    });
    const own = registered.filter(({ name }) => name.startsWith("own/"));
    const waits = ({ needs }) =>
      needs.includes("first") || own.some((each) => needs.includes(each.name) && waits(each));
    expect(own.map(waits)).toEqual([true, true, true]);
  });

  test("a user's annotation cannot name a password", async () => {
    const text = "((kubeflow:generated.dex.clientSecret))";
    const components = only({ istio: true, gateway: true, dex: true });
    const { find } = await underMocks(
      () => new kf.Kubeflow("ml", { ...lean, components, gateway: { annotations: { note: text } } }),
    );
    expect(find("Service/istio-system/istio-ingressgateway").inputs.metadata.annotations.note).toBe(text);
  });

  test("what exists is never registered", async () => {
    const { objects: registered } = await underMocks(
      () =>
        new kf.Katib("katib", {
          ...lean,
          allowUnsafe: ["noLogin"],
          certManager: kf.CertManager.existing(),
          gateway: kf.Gateway.existing({ name: "shared", namespace: "edge" }),
        }),
    );
    expect(
      registered.filter(
        ({ name }) => !/^katib(-namespaces)?\//.test(name) || /Gateway|ClusterIssuer|istio-system/.test(name),
      ),
    ).toEqual([]);
    expect(registered.find(({ name }) => name.includes("VirtualService")).inputs.spec.gateways).toEqual([
      "edge/shared",
    ]);
  });

  test("two instances on two clusters share a stack, each with its own credentials", async () => {
    const components = only({ istio: true, gateway: true, dex: true });
    const {
      resources,
      objects: registered,
      result,
      find,
    } = await underMocks(() =>
      ["east", "west"].map((name) => new kf.Kubeflow(name, { ...lean, components, kubeconfig: `config of ${name}` })),
    );
    expect(new Set(resources.map(({ path }) => path)).size).toBe(resources.length);
    expect(registered.filter(({ name, provider }) => !provider.includes(`::${name.slice(0, 4)}/provider::`))).toEqual(
      [],
    );
    expect(isSecretValue(find("east/provider").inputs.kubeconfig)).toBe(true);
    const [east, west] = (await Promise.all(result.map(({ password }) => valueOf(password)))) as string[];
    const hash = find("east-dex/Secret/auth/dex-passwords").inputs.stringData.value.DEX_USER_PASSWORD;
    expect(compareSync(east, hash)).toBe(true);
    expect(compareSync(west, hash)).toBe(false);
    expect(await pulumi.isSecret(result[0].password)).toBe(true);
  });

  test("URNs are the golden ones", async () => {
    const components = { modelRegistry: true, kueue: true, kuberay: true, trainingOperator: true };
    const { resources } = await underMocks(
      () => new kf.Kubeflow("ml", { ...lean, components, overlays: { own: { objects } } }),
    );
    await expect(
      `${resources
        .map(({ path }) => path)
        .sort()
        .join("\n")}\n`,
    ).toMatchFileSnapshot("../golden/urns.txt");
  });

  test("every object and stash of a renamed component has its old URN as an alias of its own", async () => {
    const components = only({ istio: true, gateway: true, dex: true, jobset: true, trainer: true });
    const leaves = async (name, opts = {}) =>
      (await underMocks(() => new kf.Kubeflow(name, { ...lean, components }, opts))).resources.filter(({ type }) =>
        /^kubernetes:|:Stash$/.test(type),
      );
    const before = await leaves("old");
    const aliases = (await leaves("new", { aliases: [{ name: "old" }] })).flatMap((each) => each.aliases);
    // A mock's URN keeps only one parent's type, so the names are compared.
    const names = new Set(aliases.map((alias) => alias.split("::").at(-1)));
    expect(before.length).toBeGreaterThan(100);
    expect(before.filter(({ name }) => !names.has(name))).toEqual([]);
  });

  test("an object that moves to another component in an upgrade has its old URN as an alias", async () => {
    const components = only({ certManager: true, istio: true, gateway: true, notebooks: true });
    const policy = async (release) =>
      (
        await underMocks(
          () => new kf.Kubeflow("ml", { ...release, transform, components, gates: false, allowUnsafe: ["noLogin"] }),
        )
      ).find("NetworkPolicy/kubeflow/poddefaults");
    const [before, after] = [await policy(RELEASE), await policy(nextRelease())];
    expect(before.name.split("/")[0]).toBe("ml-namespaces");
    expect(after.name.split("/")[0]).toBe("ml-notebooks");
    expect(after.aliases).toContain(`urn:pulumi:test::kubeflow::pulumi:pulumi:Stack$${before.path}`);
  });

  test("and so has one that changes its API version as it moves", async () => {
    const components = only({ istio: true, gateway: true });
    const route = async (version) => {
      const overlays = { own: { objects: [{ ...widget("a/w"), apiVersion: `example.com/${version}` }] } };
      const program = () => new kf.Kubeflow("ml", { ...lean, components, overlays, gates: false });
      return (await underMocks(program)).find("Widget/a/w");
    };
    const moved = (await route("v1beta1")).path
      .replace(/index:Overlays?/, "index:Gateway")
      .replace("-overlays", "-gateway");
    expect((await route("v1")).aliases).toContain(`urn:pulumi:test::kubeflow::pulumi:pulumi:Stack$${moved}`);
  });
});
