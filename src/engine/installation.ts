import { randomBytes } from "node:crypto";
import { Provider } from "@pulumi/kubernetes/provider";
import * as pulumi from "@pulumi/pulumi";
import { type Blueprint, ownSteps } from "../blueprint/blueprint";
import { type ComponentIdentity, OVERLAYS } from "../blueprint/catalog";
import type { Binding } from "../config/check";
import {
  cached,
  crdVersionsOf,
  groupBy,
  isCrd,
  isLongRunning,
  isPartial,
  type Manifest,
  type V1ServiceStatus,
} from "../manifest";
import type { Step } from "../plan/model";
import { aliasesOf } from "./aliases";
import { type ClusterSession, openSession } from "./cluster-session";
import { CrdBatcher } from "./crd-batcher";
import { existingValues, stash, stashCredential, type Stashing } from "./credentials";
import { dependsOnCluster, isRetained, settledObject } from "./late-objects";
import { nameOf, STASH, tokenOf } from "./names";
import { forPulumi, known } from "./outputs";
import { guardAgainstDestroy, holdsData } from "./protection";
import { copyProvider, UPDATES_CONFIG_MAPS, UPSERTS } from "./provider-copy";
import { Renames } from "./renames";
import { changesManager, ignoredFieldsOf, KubernetesObject, propsOf, type Writing } from "./resource";
import { retryHook } from "./retry";
import { inputsOfProvider, isMocked, UNKNOWN } from "./sdk-internals";
import { StackState } from "./state";
import { StepScheduler } from "./step-scheduler";
import { Values } from "./values";

/** A blueprint, and what it builds on. */
export interface Prepared {
  readonly blueprint: Blueprint;
  readonly bindings: ReadonlyMap<string, Binding>;
  /** Every installation that it builds on, directly or not. */
  readonly prerequisites?: readonly Installation[];
}

/** The component that the user made. */
export interface Root {
  readonly resource: pulumi.ComponentResource;
  readonly type: ComponentIdentity;
  readonly name: string;
  readonly opts: pulumi.ComponentResourceOptions;
}

/** Lets a component's class change the inputs of one of its objects, just before the object is registered. */
export type InputsEditor = (step: Step, inputs: Manifest, installation: Installation) => void;

function isLoadBalancer({ apiVersion, kind, spec }: Manifest): boolean {
  return apiVersion === "v1" && kind === "Service" && spec?.type === "LoadBalancer";
}

/** Registers one blueprint with Pulumi, component by component. */
export class Installation {
  readonly blueprint: Blueprint;
  readonly prerequisites: readonly Installation[];
  readonly values: Values;
  /** The status of each Service of the type LoadBalancer, once it is registered. */
  readonly loadBalancers = new Map<Manifest, pulumi.Output<V1ServiceStatus | undefined>>();

  private readonly provider?: pulumi.ProviderResource;
  /** Copies of that provider. See `writerOf`. */
  private readonly adopter?: pulumi.ProviderResource;
  private readonly copies = new Map<string, pulumi.ProviderResource>();
  private checksumKey?: pulumi.Output<string>;
  readonly owner: string;
  private readonly rootType: Promise<string | undefined>;
  readonly state: StackState;
  private readonly renames: Renames;
  private readonly byHolder: Map<string, Step[]>;
  private readonly stop = new AbortController();
  readonly session: Promise<ClusterSession | undefined>;
  readonly scheduler: StepScheduler;
  /** Absent with the gates off, and under mocks. */
  private readonly hooks?: { retry: pulumi.ErrorHook; batcher: CrdBatcher };

  constructor(
    { blueprint, bindings, prerequisites = [] }: Prepared,
    private readonly root: Root,
  ) {
    const { resource, type, name, opts } = root;
    const steps = ownSteps(blueprint);
    this.blueprint = blueprint;
    this.prerequisites = prerequisites;
    this.byHolder = groupBy(steps, (step) => blueprint.catalog.holderOf(step));
    this.owner = `${pulumi.getProject()}/${pulumi.getStack()}/${name}`;
    this.renames = new Renames(resource, name, tokenOf(type), opts);
    this.rootType = this.renames.rootType();
    this.state = new StackState(blueprint, this.renames);
    this.values = new Values(prerequisites.map(({ values }) => values));
    this.values.defineAll(bindings);
    this.provider = this.chooseProvider();
    this.adopter = blueprint.common.adopt
      ? copyProvider(`${name}/adopt`, { ...UPSERTS, ...UPDATES_CONFIG_MAPS }, this.provider, resource)
      : undefined;

    const failing = <T>(work: Promise<T>): Promise<T> => this.failing(work);
    if (blueprint.common.gates && !isMocked())
      this.hooks = { retry: retryHook(`${type.id}:${name}`), batcher: new CrdBatcher(`${type.id}:${name}`) };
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
    this.session = isMocked() ? Promise.resolve(undefined) : failing(openSession(args));
    const earlier = prerequisites.map(({ scheduler }) => scheduler);
    this.scheduler = new StepScheduler(blueprint, this.session, earlier, this.hooks?.batcher, failing);

    for (const warning of blueprint.warnings) void this.warn(warning);
    const needed = new Set(steps.flatMap(({ needs }) => needs.map(({ key }) => key)));
    const last = this.scheduler.resourcesOf(steps.map(({ key }) => key).filter((key) => !needed.has(key)));
    guardAgainstDestroy(this.stashing(`${name}/protectData`, resource), blueprint.common.protectData, last);
  }

  has(id: string): boolean {
    return this.byHolder.has(id);
  }

  /** Registers the objects that one class holds, under its resource. The promise resolves once they all serve. */
  fill(id: string, parent: pulumi.ComponentResource, name: string, edit?: InputsEditor): Promise<void> {
    for (const credential of this.blueprint.credentials.filter(({ component }) => component === id)) {
      const stashName = `${name}/${[...credential.name.split(".").slice(2), credential.rotation ?? []].flat().join(".")}`;
      stashCredential(credential, this.values, this.session, this.stashing(stashName, parent));
    }
    const steps = this.byHolder.get(id) ?? [];
    for (const step of steps) this.register(step, id, parent, name, edit);
    return this.scheduler.serving(steps, id);
  }

  private stashing(name: string, parent: pulumi.Resource): Stashing {
    return { name, parent, aliases: this.renames.formerUrns(name, STASH, parent) };
  }

  private chooseProvider(): pulumi.ProviderResource | undefined {
    const { resource, name } = this.root;
    const { kubeconfig } = this.blueprint.common;
    if (!kubeconfig)
      return (
        resource.getProvider("kubernetes:core/v1:Namespace") ??
        this.prerequisites.map(({ provider }) => provider).find(Boolean)
      );
    // Without an identifier, a kubeconfig that is unknown or has a new endpoint plans the replacement of every object.
    const args = { kubeconfig: this.values.bindText(kubeconfig), clusterIdentifier: "pulumi-kubeflow" };
    return new Provider(`${name}/provider`, args, { parent: resource });
  }

  /** The platform's ConfigMaps are updated in place, because some controllers act on a deletion at once. */
  private writerOf({ object, isUsers }: Step): pulumi.ProviderResource | undefined {
    const { provider, root } = this;
    const copy = (purpose: string, settings: pulumi.Inputs): pulumi.ProviderResource =>
      cached(this.copies, purpose, () => copyProvider(`${root.name}/${purpose}`, settings, provider, root.resource));
    // A copy needs the provider's inputs to say all about its cluster.
    if (this.adopter || isMocked() || (provider && !inputsOfProvider(provider))) return this.adopter ?? provider;
    if (isPartial(object)) return copy("patches", UPSERTS);
    return object.kind === "ConfigMap" && !isUsers ? copy("configMaps", UPDATES_CONFIG_MAPS) : provider;
  }

  private inputsOf(step: Step, id: string, cleared: Promise<unknown>): Manifest {
    const { object, secretGates = [] } = step;
    const { gates, adopt } = this.blueprint.common;
    const { name, resource } = this.root;
    const checksumKey = (): pulumi.Output<string> =>
      (this.checksumKey ??= stash(randomBytes(32).toString("hex"), this.stashing(`${name}/checksumKey`, resource)));
    const writing: Writing = { owner: this.owner, rootType: this.rootType, checksumKey, componentId: id, gates, adopt };
    if (secretGates.length > 0 && isLongRunning(object))
      writing.existingValues = this.failing(
        cleared.then(async () => existingValues(secretGates, await this.session, this.values)),
      );
    const props = propsOf(step, this.values, writing);
    if (pulumi.runtime.isDryRun()) this.adaptToPreview(step, props);
    // The SDK gives a resource an output for each key of its inputs.
    if (isLoadBalancer(object)) props.status = undefined;
    if (!dependsOnCluster(step)) return props;
    const late = this.failing(
      this.session.then(async (session) =>
        propsOf({ ...step, object: await settledObject(step, session?.cluster, this.values) }, this.values, writing),
      ),
    );
    return { ...props, ...Object.fromEntries(Object.keys(object).map((key) => [key, late.then((each) => each[key])])) };
  }

  private register(step: Step, id: string, parent: pulumi.Resource, parentName: string, edit?: InputsEditor): void {
    const { object, gates, needs } = step;
    const { blueprint, renames } = this;
    const { common } = blueprint;
    const cleared = this.scheduler.clearToSend(step);
    const props = this.inputsOf(step, id, cleared);
    edit?.(step, props, this);
    const timeout = `${common.timeoutSeconds}s`;
    // Pulumi does not hand a component's `dependsOn` to its children, so a destroy would not keep to it.
    const follows = needs.some(({ key }) => this.scheduler.has(key));
    const callers = !follows && this.root.opts.dependsOn ? known<unknown>(this.root.opts.dependsOn) : undefined;
    const dependsOn = Promise.all([cleared, callers]).then(
      ([own, theirs]) => [own, theirs?.value ?? []].flat() as pulumi.Resource[],
    );
    const inventory = this.session.then((session) => session?.inventory);
    const resource = new KubernetesObject(nameOf(parentName, step), object, props, {
      parent,
      provider: this.writerOf(step),
      dependsOn,
      aliases: aliasesOf({ step, blueprint, parent, parentName, renames, inventory }),
      protect: (common.protectData && holdsData(object, this.blueprint)) || undefined,
      retainOnDelete: isRetained(object) || undefined,
      ignoreChanges: ignoredFieldsOf(object, id),
      customTimeouts: { create: timeout, update: timeout, delete: timeout },
      hooks: this.hooks && {
        beforeCreate: isCrd(object) ? [this.hooks.batcher.hook] : [],
        onError: gates.length > 0 ? [this.hooks.retry] : [],
      },
    });
    this.scheduler.registered(step, resource);
    if (resource.status) this.loadBalancers.set(object, resource.status);
  }

  /** An unknown input makes the provider skip its dry run. */
  private adaptToPreview(step: Step, props: Manifest): void {
    const bound = async (): Promise<Manifest | undefined> =>
      (await known<Manifest>(this.values.bindAll(step.object)))?.value;
    props.pending = this.session.then(async (session) => {
      const isHopeless =
        session &&
        (changesManager(props, session.inventory.find(step.object)) || (await session.dryRuns.isHopeless(step, bound)));
      return isHopeless ? UNKNOWN : undefined;
    });
    const { patches, transform } = this.blueprint.common;
    const mayBeEdited =
      this.blueprint.catalog.holderOf(step) === OVERLAYS.id ||
      transform ||
      patches.some(({ target }) => [undefined, step.object.kind].includes(target.kind));
    if (!isCrd(step.object) || mayBeEdited) return;
    // The schema of a new, locked CRD tells a reviewer nothing, and is most of the cost of a first preview.
    const { spec } = props;
    const outline = { ...spec, versions: crdVersionsOf(props).map((version) => ({ ...version, schema: UNKNOWN })) };
    props.spec = this.session.then((session) => (session && !session.inventory.find(step.object) ? outline : spec));
  }

  private async warn(text: string): Promise<void> {
    const bound = this.values.bindText(text);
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
