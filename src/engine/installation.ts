import { Provider } from "@pulumi/kubernetes/provider";
import * as pulumi from "@pulumi/pulumi";
import { type Blueprint, ownSteps } from "../blueprint/blueprint";
import { KUEUE_MANAGER } from "../catalog/components/kueue";
import { look } from "../cluster/poll";
import { probe } from "../cluster/probe";
import type { Binding } from "../config/check";
import { KubeflowError } from "../errors";
import { idOf, keyFor } from "../manifest/identity";
import type { Loose, Manifest } from "../manifest/manifest";
import { podTemplateOf, referencesOf } from "../manifest/pods";
import { groupBy } from "../manifest/walk";
import type { Gate, Step } from "../plan/model";
import { closingGates } from "../plan/samples";
import { stashCredential } from "./credentials";
import { type Conditions, rollOnArrival } from "./kueue-roll";
import { nameOf, type Slot, slotOf, urnsElsewhere, versionAliases } from "./names";
import { isMocked, known, type Latch, latch, UNKNOWN } from "./outputs";
import { guardAgainstDestroy, holdsData } from "./protection";
import { isAwaitedHere, KubernetesObject, propsOf } from "./resource";
import { retryHook } from "./retry";
import { Values } from "./values";
import { startWatch, type Watch } from "./watch";

interface Done {
  readonly resource: pulumi.CustomResource;
  /** False in a preview, and when the engine skipped it, as under `--target`. */
  readonly exists: boolean;
}

/** Pulumi prints this kind of error without a stack trace. */
export function forPulumi(error: unknown): unknown {
  return error instanceof KubeflowError ? new pulumi.ResourceError(error.message, undefined, true) : error;
}

/**
 * One blueprint on its way into a cluster. Each object's `dependsOn` is a promise of its needs, kept once they are ready
 * and its gates are passed. A wait therefore holds none of the engine's workers, and can end as soon as it is hopeless.
 */
export class Installation {
  readonly values: Values;
  /** Set once Kueue's Deployment is registered. */
  conditions?: pulumi.Output<Conditions>;
  provider?: pulumi.ProviderResource;

  private readonly bySlot: Map<string, Step[]>;
  private readonly done = new Map<string, Latch<Done>>();
  private readonly stop = new AbortController();
  private readonly previewProbes = new Map<string, Promise<boolean>>();
  private root!: { resource: pulumi.ComponentResource; slot: Slot; opts: pulumi.ComponentResourceOptions; owner: string };
  private watch!: Promise<Watch | undefined>;
  private retry?: pulumi.ErrorHook;

  constructor(
    readonly blueprint: Blueprint,
    private readonly bindings: ReadonlyMap<string, Binding>,
    private readonly precedents: readonly Installation[] = [],
  ) {
    this.values = new Values(precedents.map(({ values }) => values));
    this.bySlot = groupBy(ownSteps(blueprint), slotOf);
    for (const { key } of ownSteps(blueprint)) this.done.set(key, latch());
  }

  /** This installation and all that it builds on. */
  lineage(): Installation[] {
    return [...this.precedents, this];
  }

  has(slot: Slot): boolean {
    return this.bySlot.has(slot);
  }

  /** Called by the component that the user made, before any slot is filled. */
  start(resource: pulumi.ComponentResource, slot: Slot, name: string, opts: pulumi.ComponentResourceOptions): void {
    const { blueprint, values } = this;
    const { kubeconfig, gates, protectData } = blueprint.common;
    const owner = `${pulumi.getProject()}/${pulumi.getStack()}/${name}`;
    this.root = { resource, slot, opts, owner };
    values.defineAll(this.bindings, forPulumi);
    this.provider = kubeconfig
      ? // Without an identifier, a kubeconfig that is unknown or has a new endpoint plans the replacement of every object.
        new Provider(`${name}/provider`, { kubeconfig: values.bind(kubeconfig) as pulumi.Output<string>, clusterIdentifier: "pulumi-kubeflow" }, { parent: resource })
      : (resource.getProvider("kubernetes:core/v1:Namespace") ?? this.precedents.map(({ provider }) => provider).find(Boolean));

    const isLive = gates && !isMocked();
    const args = { blueprint, root: resource, provider: this.provider, opts, owner, values, signal: this.stop.signal };
    this.watch = isLive ? this.failing(startWatch(args)) : Promise.resolve(undefined);
    if (isLive) this.retry = retryHook(`${slot}:${name}`);
    for (const warning of blueprint.warnings) void this.warn(warning);
    if (protectData && this.done.size > 0) {
      const needed = new Set(ownSteps(blueprint).flatMap(({ needs }) => needs.map(({ key }) => key)));
      guardAgainstDestroy(name, resource, this.resourcesOf([...this.done.keys()].filter((key) => !needed.has(key))));
    }
  }

  /** Registers a slot's objects under a component. The promise is kept once they all serve. */
  fill(slot: Slot, parent: pulumi.ComponentResource, name: string): Promise<unknown> {
    const cluster = this.watch.then((watch) => watch?.cluster);
    for (const credential of this.blueprint.credentials.filter(({ component }) => component === slot)) {
      stashCredential(credential, this.values, cluster, `${name}/${credential.name.split(".").slice(2).join(".")}`, parent);
    }
    const steps = this.bySlot.get(slot) ?? [];
    for (const step of steps) this.register(step, slot, parent, name);
    return this.failing(this.proveServing(slot, steps));
  }

  /** Undefined for an object that is neither this installation's nor a precedent's. */
  private whenDone(key: string): Promise<Done> | undefined {
    return this.done.get(key)?.promise ?? this.precedents.map((each) => each.whenDone(key)).find(Boolean);
  }

  private async resourcesOf(keys: readonly string[]): Promise<pulumi.CustomResource[]> {
    return (await Promise.all(keys.flatMap((key) => this.whenDone(key) ?? []))).map(({ resource }) => resource);
  }

  private register(step: Step, slot: Slot, parent: pulumi.ComponentResource, parentName: string): void {
    const { object, gates, needs } = step;
    const { common, plan } = this.blueprint;
    const props = propsOf(object, this.values, { owner: this.root.owner, gates: common.gates, adopt: common.adopt });
    if (slot === "kueue" && object.kind === "Deployment" && object.metadata.name === KUEUE_MANAGER) this.watchIntegrations(object, props);
    if (pulumi.runtime.isDryRun() && gates.length > 0) props.pending = this.skipHopelessDryRun(step);

    const timeout = `${common.timeoutSeconds}s`;
    const callers = needs.length === 0 ? this.root.opts.dependsOn : undefined;
    const ours = this.failing(this.clearToSend(step));
    const resource = new KubernetesObject(nameOf(parentName, object), object, props, {
      parent,
      provider: this.provider,
      dependsOn: callers ? pulumi.all([ours, callers]).apply((both) => both.flat() as pulumi.Resource[]) : ours,
      aliases: [...versionAliases(object, plan.index.kinds.definitionOf(object)), ...this.moveAliases(object, slot)],
      protect: (common.protectData && holdsData(object, plan.index, common.gates)) || undefined,
      // A change of class would replace the claim. The preflight refuses one, and this covers a run without it.
      ignoreChanges: object.kind === "PersistentVolumeClaim" ? ["spec.storageClassName"] : undefined,
      customTimeouts: { create: timeout, update: timeout, delete: timeout },
      hooks: this.retry && gates.length > 0 && !podTemplateOf(object) ? { onError: [this.retry] } : undefined,
    });
    this.done.get(step.key)!.open(this.failing(this.awaitReady(step, resource)));
  }

  /** Upstream moves objects between overlays, and a lock can be of any release, so any component may have held one. */
  private moveAliases(object: Manifest, slot: Slot): pulumi.Input<string>[] {
    if (this.root.slot !== "kubeflow") return [];
    const urns = this.rootUrn().then((urn) => urnsElsewhere(urn, object, slot));
    return urnsElsewhere("::::::", object, slot).map((_, at) => urns.then((all) => all[at]));
  }

  private rootUrnPromise?: Promise<string>;
  private rootUrn(): Promise<string> {
    return (this.rootUrnPromise ??= known(this.root.resource.urn).then((urn) => urn!.value));
  }

  private async clearToSend({ object, needs, gates }: Step): Promise<pulumi.Resource[]> {
    const waiter = (await this.watch)?.waiter;
    const done = await Promise.all(needs.flatMap(({ key }) => this.whenDone(key) ?? []));
    if (waiter && done.every(({ exists }) => exists)) {
      await Promise.all(gates.map((gate) => waiter.pass(gate, () => `, so ${idOf(object)} was not sent`)));
    }
    this.stop.signal.throwIfAborted();
    return done.map(({ resource }) => resource);
  }

  private async awaitReady(step: Step, resource: pulumi.CustomResource): Promise<Done> {
    const exists = Boolean((await known(resource.id))?.value);
    const waiter = (await this.watch)?.waiter;
    if (exists && waiter && isAwaitedHere(step.object)) {
      const blocked = (): string => {
        const waiting = ownSteps(this.blueprint).filter(({ needs }) => needs.some(({ key }) => key === step.key));
        const others = waiting.length > 1 ? ` and ${waiting.length - 1} more were` : " was";
        return waiting.length > 0 ? `, so ${idOf(waiting[0].object)}${others} not sent` : "";
      };
      await waiter.untilReady(step.object, this.secretsFilledBy(step.object), blocked);
    }
    return { resource, exists };
  }

  private secretsFilledBy(workload: Manifest): string[] {
    const mounted = referencesOf(podTemplateOf(workload)?.spec ?? {}).filter(({ kind, use }) => kind === "Secret" && use === "mounts");
    const secrets = mounted.flatMap(({ name }) => this.blueprint.plan.index.get("", "Secret", workload.metadata.namespace, name));
    return secrets.filter(({ data, stringData }) => Object.keys({ ...data, ...stringData }).length === 0).map(({ metadata }) => metadata.name);
  }

  private async proveServing(slot: Slot, steps: readonly Step[]): Promise<void> {
    const done = await Promise.all(steps.map(({ key }) => this.whenDone(key)!));
    const waiter = (await this.watch)?.waiter;
    if (!waiter || !done.every(({ exists }) => exists)) return;
    const gates = closingGates(steps.map(({ object }) => object), this.blueprint.plan.index);
    // Trainer's manager and the kinds that it admits are in different slots.
    await this.resourcesOf(gates.flatMap(({ samples }) => samples).flatMap((sample) => this.blueprint.plan.index.kinds.definitionOf(sample) ?? []).map(({ metadata }) => crdKey(metadata.name)));
    await Promise.all(gates.map((gate) => waiter.pass(gate, () => `, so ${slot} is not ready for use`)));
  }

  /**
   * The provider previews a new object by a dry run, which fails while a webhook is down and would block the very `up`
   * that brings it back. An unknown input makes it skip that dry run. The property is absent otherwise.
   */
  private async skipHopelessDryRun({ object, gates }: Step): Promise<string | undefined> {
    const watch = await this.watch;
    if (!watch || watch.inventory.find(object)) return undefined;
    const passes = (gate: Gate): Promise<boolean> => {
      if (!this.previewProbes.has(gate.key)) this.previewProbes.set(gate.key, look(() => probe(watch.cluster, gate)).then(({ ok }) => ok));
      return this.previewProbes.get(gate.key)!;
    };
    return (await Promise.all(gates.map(passes))).every(Boolean) ? undefined : UNKNOWN;
  }

  private watchIntegrations(deployment: Manifest, props: Loose): void {
    const watched = this.blueprint.watched!;
    const resources = this.resourcesOf(watched.flatMap(({ crds }) => crds).map(crdKey));
    const definitions = pulumi.output(resources.then((all) => all.map(({ id }) => id)));
    const cluster = this.watch.then((watch) => watch?.cluster);
    this.conditions = rollOnArrival(props, { deployment, watched, definitions, cluster, owner: this.root.owner });
  }

  private async warn(text: string): Promise<void> {
    const bound = pulumi.output(this.values.bind(text) as pulumi.Input<string>);
    const shown = (await pulumi.isSecret(bound)) ? undefined : await known(bound);
    await pulumi.log.warn(shown?.value ?? text, this.root.resource);
  }

  /** The first failure ends every other wait, and all of them fail with that one error, which Pulumi prints once. */
  private failing<T>(work: Promise<T>): Promise<T> {
    return work.catch((error: unknown) => {
      if (!this.stop.signal.aborted) this.stop.abort(error instanceof KubeflowError ? forPulumi(new KubeflowError(this.values.redact(error.message))) : error);
      throw this.stop.signal.reason;
    });
  }
}

function crdKey(name: string): string {
  return keyFor("apiextensions.k8s.io", "CustomResourceDefinition", undefined, name);
}
