import { randomBytes } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import { type Blueprint, ownSteps } from "../blueprint/blueprint";
import { type ComponentIdentity, OVERLAYS } from "../blueprint/catalog";
import { RETAINED } from "../cluster/inventory";
import type { Binding } from "../config/check";
import { annotate, crdVersionsOf, fillAll, groupBy, isCrd, isLongRunning, isPartial } from "../manifest";
import type { Manifest, V1ServiceStatus } from "../manifest";
import type { Step } from "../plan/model";
import { aliasesOf } from "./aliases";
import { type ClusterSession, openSession } from "./cluster-session";
import { CrdBatcher } from "./crds/batcher";
import { canBeHashed, hashesCrds } from "./crds/choice";
import { HashedCrd } from "./crds/resource";
import { existingValues, stash, stashCredential, type Stashing } from "./credentials";
import { collectGarbageSooner } from "./heap";
import { dependsOnCluster, settledFieldsOf, settledObject } from "./late-objects";
import { HASHED_CRD, nameOf, STASH, tokenOf, typeOf } from "./names";
import { forPulumi, known } from "./outputs";
import { guardAgainstDestroy, holdsData } from "./protection";
import { Providers } from "./providers";
import { Renames } from "./renames";
import { changesManager, ignoredFieldsOf, KubernetesObject, marksOf, propsOf, type Writing } from "./resource";
import { retryHook } from "./retry";
import { isMocked, UNKNOWN, withoutStackTraces } from "./sdk-internals";
import { StackState } from "./state";
import { stashStateId } from "./state-id";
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

/** The class that holds an object: its id, its resource, and that resource's name. */
interface Holder {
  readonly id: string;
  readonly parent: pulumi.ComponentResource;
  readonly name: string;
}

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

  private readonly providers: Providers;
  /** The CRDs that are held as hashes. Absent if it is plain from the start that there are none. */
  private readonly hashed?: Promise<ReadonlySet<Step>>;
  private checksumKey?: pulumi.Output<string>;
  readonly owner: string;
  private readonly rootType: Promise<string | undefined>;
  private readonly stateId: Promise<string | undefined>;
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
    if (!isMocked()) collectGarbageSooner();
    this.blueprint = blueprint;
    this.prerequisites = prerequisites;
    this.byHolder = groupBy(steps, (step) => blueprint.catalog.holderOf(step));
    this.owner = `${pulumi.getProject()}/${pulumi.getStack()}/${name}`;
    this.renames = new Renames(resource, name, tokenOf(type), opts);
    this.rootType = this.renames.rootType();
    this.stateId = stashStateId(this.stashing(`${name}/stateId`, resource));
    this.state = new StackState(blueprint, this.renames);
    this.values = new Values(prerequisites.map(({ values }) => values));
    this.values.defineAll(bindings);
    const theirs = prerequisites.map(({ providers }) => providers);
    this.providers = new Providers(name, resource, blueprint.common, this.values, theirs);

    const failing = <T>(work: Promise<T>): Promise<T> => this.failing(work);
    const choice = hashesCrds(blueprint.common, this.providers.main, resource);
    if (choice)
      this.hashed = failing(choice).then((isOn) => new Set(steps.filter((step) => isOn && canBeHashed(step.object))));
    const hashed = this.hashed ?? Promise.resolve(new Set<Step>());
    if (blueprint.common.gates && !isMocked())
      this.hooks = { retry: retryHook(`${type.id}:${name}`), batcher: new CrdBatcher(`${type.id}:${name}`) };
    const args = {
      blueprint,
      root: resource,
      provider: this.providers.main,
      opts,
      owner: this.owner,
      rootType: this.rootType,
      stateId: this.stateId,
      state: this.state,
      formerNames: this.renames.formerNames(),
      values: this.values,
      signal: this.stop.signal,
    };
    this.session = isMocked() ? hashed.then(() => undefined) : failing(hashed.then(() => openSession(args)));
    const earlier = prerequisites.map(({ scheduler }) => scheduler);
    this.scheduler = new StepScheduler(blueprint, this.session, earlier, hashed, this.hooks?.batcher, failing);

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
      stashCredential(credential, this.values, this.session, this.blueprint.common, this.stashing(stashName, parent));
    }
    const steps = this.byHolder.get(id) ?? [];
    for (const step of steps) {
      const holder = { id, parent, name };
      const register = (isHashed = false): void =>
        withoutStackTraces(parent, () =>
          isHashed ? this.registerHashed(step, holder) : this.registerNative(step, holder, edit),
        );
      // The class waits for its steps before it resolves a `dependsOn`, so a CRD that is registered later is not missed.
      if (!this.hashed || !isCrd(step.object)) register();
      else void this.hashed.then((hashed) => register(hashed.has(step)));
    }
    return this.scheduler
      .serving(steps, id)
      .then(() => this.failing(this.reconcile(id, steps)))
      .then(() => this.failing(this.untilSecretsOf(id)));
  }

  private async reconcile(id: string, steps: readonly Step[]): Promise<void> {
    const { catalog, common } = this.blueprint;
    const session = await this.session;
    if (!session || pulumi.runtime.isDryRun()) return;
    const patience = { seconds: session.waiter ? common.timeoutSeconds : 0, signal: this.stop.signal };
    await catalog.specOf(id)?.reconcile?.(
      session.cluster,
      steps.map(({ object }) => object),
      patience,
    );
  }

  /** This is the last wait of a class and holds up no object, since a certificate may need the gateway to be issued. */
  private async untilSecretsOf(id: string): Promise<void> {
    const waiter = (await this.session)?.waiter;
    if (!waiter) return;
    for (const secret of this.blueprint.results.get(id)?.namedSecrets ?? []) {
      const name = await known(this.values.bindText(secret.name));
      if (name) await waiter.untilProvided({ ...secret, name: name.value });
    }
  }

  private stashing(name: string, parent: pulumi.Resource): Stashing {
    return { name, parent, aliases: this.renames.formerUrns(name, STASH, parent) };
  }

  private inputsOf(step: Step, id: string, cleared: Promise<unknown>): Manifest {
    const { object, secretGates = [] } = step;
    const { gates, adopt } = this.blueprint.common;
    const { name, resource } = this.root;
    const checksumKey = (): pulumi.Output<string> =>
      (this.checksumKey ??= stash(randomBytes(32).toString("hex"), this.stashing(`${name}/checksumKey`, resource)));
    const { owner, rootType, stateId } = this;
    const writing: Writing = { owner, rootType, stateId, checksumKey, componentId: id, gates, adopt };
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
    return {
      ...props,
      ...Object.fromEntries(settledFieldsOf(step).map((key) => [key, late.then((each) => each[key])])),
    };
  }

  private optionsOf(
    step: Step,
    type: string,
    holder: Holder,
    cleared: Promise<pulumi.Resource[]>,
  ): pulumi.CustomResourceOptions {
    const { blueprint, renames } = this;
    const { parent, name: parentName } = holder;
    // Pulumi does not hand a component's `dependsOn` to its children, so a destroy would not keep to it.
    const follows = step.needs.some(({ key }) => this.scheduler.has(key));
    const callers = !follows && this.root.opts.dependsOn ? known<unknown>(this.root.opts.dependsOn) : undefined;
    const inventory = this.session.then((session) => session?.inventory);
    const dependsOn = Promise.all([cleared, callers]).then(
      ([own, theirs]) => [own, theirs?.value ?? []].flat() as pulumi.Resource[],
    );
    return {
      parent,
      dependsOn,
      aliases: aliasesOf({ step, type, blueprint, parent, parentName, renames, inventory }),
      protect:
        (blueprint.common.protectData && holdsData(step.object, blueprint) && !blueprint.catalog.outlives(step)) ||
        undefined,
    };
  }

  private registerNative(step: Step, holder: Holder, edit?: InputsEditor): void {
    const { object, gates } = step;
    const { catalog, common, plan } = this.blueprint;
    const cleared = this.scheduler.clearToSend(step);
    const props = this.inputsOf(step, holder.id, cleared);
    edit?.(step, props, this);
    const outlives = catalog.outlives(step);
    if (outlives) annotate(props, { [RETAINED]: "true" });
    const timeout = `${common.timeoutSeconds}s`;
    const resource = new KubernetesObject(nameOf(holder.name, step), object, props, {
      ...this.optionsOf(step, typeOf(object), holder, cleared),
      provider: this.providers.writerOf(step),
      // The provider would delete the whole of an object that a controller made, and running pods would lose their tokens.
      retainOnDelete: isPartial(object) || outlives || undefined,
      ignoreChanges: ignoredFieldsOf(object, holder.id, plan.index.kinds.crdOf(object)),
      customTimeouts: { create: timeout, update: timeout, delete: timeout },
      hooks: this.hooks && {
        beforeCreate: isCrd(object) ? [this.hooks.batcher.hook] : [],
        onError: gates.length > 0 ? [this.hooks.retry] : [],
      },
    });
    this.scheduler.registered(step, resource, resource.metadata);
    if (resource.status) this.loadBalancers.set(object, resource.status);
  }

  private registerHashed(step: Step, holder: Holder): void {
    const { owner, rootType, providers } = this;
    const crd = { ...step.object, metadata: fillAll(step.object.metadata) };
    annotate(crd, marksOf({ owner, rootType, componentId: holder.id }));
    const resource = new HashedCrd(nameOf(holder.name, step), crd, providers.id(), {
      ...this.optionsOf(step, HASHED_CRD, holder, this.scheduler.clearToSend(step)),
      provider: providers.forHashedCrds(),
      hooks: this.hooks && step.gates.length > 0 ? { onError: [this.hooks.retry] } : undefined,
    });
    this.scheduler.registered(step, resource);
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
