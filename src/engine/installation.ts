import { Provider } from "@pulumi/kubernetes/provider";
import { randomBytes } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import { type Blueprint, ownSteps } from "../blueprint/blueprint";
import { KUEUE_MANAGER } from "../catalog/components/kueue";
import type { Binding } from "../config/check";
import { keyFor } from "../manifest/identity";
import { isDefinition, isPartial, type Loose, type Manifest } from "../manifest/manifest";
import { groupBy } from "../manifest/walk";
import type { Step } from "../plan/model";
import { showsInputs } from "./access";
import { aliasesOf } from "./aliases";
import { stash, stashCredential } from "./credentials";
import { type Conditions, rollOnArrival } from "./kueue-roll";
import { dependsOnCluster, settledObject } from "./late-objects";
import { nameOf, type Slot, slotOf, tokenOf } from "./names";
import { forPulumi, isMocked, known, UNKNOWN } from "./outputs";
import { Pacer } from "./pacer";
import { Progress } from "./progress";
import { guardAgainstDestroy, holdsData } from "./protection";
import { copyProvider, UPDATES_CONFIG_MAPS, UPSERTS } from "./provider-copy";
import { Renames } from "./renames";
import { changesManager, ignoredFieldsOf, KubernetesObject, propsOf } from "./resource";
import { retryHook } from "./retry";
import { StackState } from "./state";
import { Values } from "./values";
import { startWatch, type Watch } from "./watch";

/** A blueprint, and what it builds on. */
export interface Prepared {
  readonly blueprint: Blueprint;
  readonly bindings: ReadonlyMap<string, Binding>;
  /** Every installation that it builds on, directly or not. */
  readonly precedents?: readonly Installation[];
}

/** The component that the user made. */
export interface Root {
  readonly resource: pulumi.ComponentResource;
  readonly slot: Slot;
  readonly name: string;
  readonly opts: pulumi.ComponentResourceOptions;
}

function isLoadBalancer({ apiVersion, kind, spec }: Manifest): boolean {
  return apiVersion === "v1" && kind === "Service" && spec?.type === "LoadBalancer";
}

/** Registers one blueprint with Pulumi, slot by slot. */
export class Installation {
  readonly blueprint: Blueprint;
  readonly precedents: readonly Installation[];
  readonly values: Values;
  /** Set once Kueue's Deployment is registered. */
  conditions?: pulumi.Output<Conditions>;
  /** The status of each Service of the type LoadBalancer, once it is registered. */
  readonly loadBalancers = new Map<Manifest, pulumi.Output<Loose>>();

  private readonly provider?: pulumi.ProviderResource;
  /** Copies of that provider. See `writerOf`. */
  private readonly adopter?: pulumi.ProviderResource;
  private readonly copies = new Map<string, pulumi.ProviderResource>();
  private checksumKey?: pulumi.Output<string>;
  private readonly owner: string;
  private readonly rootType: Promise<string | undefined>;
  private readonly state: StackState;
  private readonly renames: Renames;
  private readonly bySlot: Map<string, Step[]>;
  private readonly stop = new AbortController();
  private readonly watch: Promise<Watch | undefined>;
  private readonly progress: Progress;
  /** Absent with the gates off, and under mocks. */
  private readonly hooks?: { retry: pulumi.ErrorHook; pacer: Pacer };

  constructor(
    { blueprint, bindings, precedents = [] }: Prepared,
    private readonly root: Root,
  ) {
    const { resource, slot, name, opts } = root;
    const steps = ownSteps(blueprint);
    this.blueprint = blueprint;
    this.precedents = precedents;
    this.bySlot = groupBy(steps, slotOf);
    this.owner = `${pulumi.getProject()}/${pulumi.getStack()}/${name}`;
    this.renames = new Renames(resource, name, tokenOf(slot), opts);
    this.rootType = this.renames.rootType();
    this.state = new StackState(blueprint, this.renames);
    this.values = new Values(precedents.map(({ values }) => values));
    this.values.defineAll(bindings);
    this.provider = this.chooseProvider();
    this.adopter = blueprint.common.adopt
      ? copyProvider(`${name}/adopt`, { ...UPSERTS, ...UPDATES_CONFIG_MAPS }, this.provider, resource)
      : undefined;

    const failing = <T>(work: Promise<T>): Promise<T> => this.failing(work);
    if (blueprint.common.gates && !isMocked())
      this.hooks = { retry: retryHook(`${slot}:${name}`), pacer: new Pacer(`${slot}:${name}`) };
    const args = {
      blueprint,
      root: resource,
      provider: this.provider,
      opts,
      owner: this.owner,
      rootType: this.rootType,
      state: this.state,
      formerNames: this.renames.formerNames(),
      values: this.values,
      signal: this.stop.signal,
    };
    this.watch = isMocked() ? Promise.resolve(undefined) : failing(startWatch(args));
    this.progress = new Progress(
      blueprint,
      this.watch,
      precedents.map(({ progress }) => progress),
      this.hooks?.pacer,
      failing,
    );

    for (const warning of blueprint.warnings) void this.warn(warning);
    const needed = new Set(steps.flatMap(({ needs }) => needs.map(({ key }) => key)));
    const last = this.progress.resourcesOf(steps.map(({ key }) => key).filter((key) => !needed.has(key)));
    guardAgainstDestroy(name, resource, blueprint.common.protectData, last, this.renames.formerUrns);
  }

  has(slot: Slot): boolean {
    return this.bySlot.has(slot);
  }

  /** Registers a slot's objects under a component. The promise is kept once they all serve. */
  fill(slot: Slot, parent: pulumi.ComponentResource, name: string): Promise<void> {
    for (const credential of this.blueprint.credentials.filter(({ component }) => component === slot)) {
      stashCredential(
        credential,
        this.values,
        this.watch,
        `${name}/${credential.name.split(".").slice(2).join(".")}`,
        parent,
        this.renames.formerUrns,
      );
    }
    const steps = this.bySlot.get(slot) ?? [];
    for (const step of steps) this.register(step, slot, parent, name);
    return this.progress.serving(steps, slot);
  }

  private chooseProvider(): pulumi.ProviderResource | undefined {
    const { resource, name } = this.root;
    const { kubeconfig } = this.blueprint.common;
    if (!kubeconfig)
      return (
        resource.getProvider("kubernetes:core/v1:Namespace") ??
        this.precedents.map(({ provider }) => provider).find(Boolean)
      );
    // Without an identifier, a kubeconfig that is unknown or has a new endpoint plans the replacement of every object.
    const args = {
      kubeconfig: this.values.bind(kubeconfig) as pulumi.Output<string>,
      clusterIdentifier: "pulumi-kubeflow",
    };
    return new Provider(`${name}/provider`, args, { parent: resource });
  }

  /** The platform's ConfigMaps are updated in place, because Istio and Knative act on a deletion at once. */
  private writerOf({ object, isUsers }: Step): pulumi.ProviderResource | undefined {
    const { provider, root } = this;
    const copy = (purpose: string, settings: pulumi.Inputs): pulumi.ProviderResource => {
      if (!this.copies.has(purpose))
        this.copies.set(purpose, copyProvider(`${root.name}/${purpose}`, settings, provider, root.resource));
      return this.copies.get(purpose)!;
    };
    // A copy needs the provider's inputs to say all about its cluster.
    if (this.adopter || isMocked() || (provider && !showsInputs(provider))) return this.adopter ?? provider;
    if (isPartial(object)) return copy("patches", UPSERTS);
    return object.kind === "ConfigMap" && !isUsers ? copy("configMaps", UPDATES_CONFIG_MAPS) : provider;
  }

  private inputsOf(step: Step, slot: Slot): Loose {
    const { object } = step;
    const { gates, adopt } = this.blueprint.common;
    const { name, resource } = this.root;
    const checksumKey = (): pulumi.Output<string> =>
      (this.checksumKey ??= stash(
        `${name}/checksumKey`,
        randomBytes(32).toString("hex"),
        resource,
        this.renames.formerUrns,
      ));
    const writing = { owner: this.owner, rootType: this.rootType, checksumKey, slot, gates, adopt };
    const props = propsOf(object, this.values, writing);
    if (slot === "kueue" && object.kind === "Deployment" && object.metadata.name === KUEUE_MANAGER)
      this.watchIntegrations(object, props);
    if (pulumi.runtime.isDryRun()) this.adaptToPreview(step, props);
    // The SDK gives a resource an output for each key of its inputs.
    if (isLoadBalancer(object)) props.status = undefined;
    if (!dependsOnCluster(step)) return props;
    const late = this.failing(
      this.watch.then(async (watch) =>
        propsOf(await settledObject(step, watch?.cluster, this.values), this.values, writing),
      ),
    );
    return { ...props, ...Object.fromEntries(Object.keys(object).map((key) => [key, late.then((each) => each[key])])) };
  }

  private register(step: Step, slot: Slot, parent: pulumi.ComponentResource, parentName: string): void {
    const { object, gates, needs } = step;
    const { common, plan } = this.blueprint;
    const props = this.inputsOf(step, slot);
    const timeout = `${common.timeoutSeconds}s`;
    // Pulumi does not hand a component's `dependsOn` to its children, so a destroy would not keep to it.
    const follows = needs.some(({ key }) => this.progress.has(key));
    const callers = !follows && this.root.opts.dependsOn ? known<unknown>(this.root.opts.dependsOn) : undefined;
    const dependsOn = Promise.all([this.progress.clearToSend(step), callers]).then(
      ([own, theirs]) => [own, theirs?.value ?? []].flat() as pulumi.Resource[],
    );
    const inventory = this.watch.then((watch) => watch?.inventory);
    const resource = new KubernetesObject(nameOf(parentName, step), object, props, {
      parent,
      provider: this.writerOf(step),
      dependsOn,
      aliases: aliasesOf({
        step,
        index: plan.index,
        parent,
        parentName,
        renames: this.renames,
        inventory,
        expectsInventory: common.gates,
      }),
      protect: (common.protectData && holdsData(object, plan.index, common.gates)) || undefined,
      // An account's pull secrets are one field, so taking ours away would take the ones that others added too.
      retainOnDelete: isPartial(object) || undefined,
      ignoreChanges: ignoredFieldsOf(object, slot),
      customTimeouts: { create: timeout, update: timeout, delete: timeout },
      hooks: this.hooks && {
        beforeCreate: isDefinition(object) ? [this.hooks.pacer.hook] : [],
        onError: gates.length > 0 ? [this.hooks.retry] : [],
      },
    });
    this.progress.registered(step, resource);
    if (resource.status) this.loadBalancers.set(object, resource.status);
  }

  /** An unknown input makes the provider skip its dry run. */
  private adaptToPreview(step: Step, props: Loose): void {
    const bound = async (): Promise<Manifest | undefined> =>
      (await known<Manifest>(this.values.bindAll(step.object)))?.value;
    props.pending = this.watch.then(async (watch) => {
      const isHopeless =
        watch &&
        (changesManager(props, watch.inventory.find(step.object)) || (await watch.dryRuns.isHopeless(step, bound)));
      return isHopeless ? UNKNOWN : undefined;
    });
    const { patches, transform } = this.blueprint.common;
    const mayBeEdited =
      slotOf(step) === "overlays" ||
      transform ||
      patches.some(({ target }) => [undefined, step.object.kind].includes(target.kind));
    if (!isDefinition(step.object) || mayBeEdited) return;
    // The schema of a new, locked CRD tells a reviewer nothing, and is most of the cost of a first preview.
    const { spec } = props;
    const outline = { ...spec, versions: spec.versions.map((version: Loose) => ({ ...version, schema: UNKNOWN })) };
    props.spec = this.watch.then((watch) => (watch && !watch.inventory.find(step.object) ? outline : spec));
  }

  private watchIntegrations(deployment: Manifest, props: Loose): void {
    const watched = this.blueprint.watched!;
    const keys = watched
      .flatMap(({ crds }) => crds)
      .map((name) => keyFor("apiextensions.k8s.io", "CustomResourceDefinition", undefined, name));
    const definitions = pulumi.output(this.progress.resourcesOf(keys).then((all) => all.map(({ id }) => id)));
    this.conditions = rollOnArrival(props, {
      deployment,
      watched,
      definitions,
      cluster: this.watch.then((watch) => (this.hooks ? watch?.cluster : undefined)),
      recorded: async () => (this.hooks && pulumi.runtime.isDryRun() ? this.state.find(deployment) : undefined),
      owner: this.owner,
    });
  }

  private async warn(text: string): Promise<void> {
    const bound = pulumi.output(this.values.bind(text) as pulumi.Input<string>);
    const shown = (await pulumi.isSecret(bound)) ? undefined : await known(bound);
    await pulumi.log.warn(shown?.value ?? text, this.root.resource);
  }

  /** The first failure ends every other wait, and all of them fail with that one error, which Pulumi prints once. */
  private async failing<T>(work: Promise<T>): Promise<T> {
    try {
      const result = await work;
      this.stop.signal.throwIfAborted();
      return result;
    } catch (error) {
      if (!this.stop.signal.aborted) this.stop.abort(forPulumi(error, (text) => this.values.redact(text)));
      throw this.stop.signal.reason;
    }
  }
}
