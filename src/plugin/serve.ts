import { createRequire } from "node:module";
import * as pulumi from "@pulumi/pulumi";
import type { Component } from "../components/base/component";
import { Kubeflow } from "../components/kubeflow/resource";
import { Overlay, Trainer } from "../components/resources";
import { known } from "../engine/outputs";
import { KubeflowError } from "../errors";
import { argsFrom, type PackageSchema } from "./inputs";

type Root = Component<never>;
type RootClass = new (name: string, args: never, opts: pulumi.ComponentResourceOptions) => Root;

const CLASSES: Record<string, RootClass> = {
  "kubeflow:index:Kubeflow": Kubeflow,
  "kubeflow:index:Trainer": Trainer,
  "kubeflow:index:Overlay": Overlay,
};
const PREREQUISITES = ["after", "jobset", "namespaces"];
const ONLY_IN_NODE = {
  transform: "is a function, which only a Node program can give. Use `patches`.",
  crdState: 'can be "hash" only in a Node program. Leave it out.',
};

/** Serves three of the components to programs in other languages. One process makes all of a run's. */
class Plugin implements pulumi.provider.Provider {
  private readonly made = new Map<string, Root>();

  constructor(
    readonly version: string,
    private readonly spec: PackageSchema,
  ) {}

  async getSchema(): Promise<string> {
    return JSON.stringify({ ...this.spec, version: this.version });
  }

  async construct(
    name: string,
    type: string,
    inputs: pulumi.Inputs,
    options: pulumi.ComponentResourceOptions,
  ): Promise<pulumi.provider.ConstructResult> {
    if (!Object.hasOwn(CLASSES, type)) throw new KubeflowError(`This package has no component ${type}.`);
    const { inputProperties, properties = {} } = this.spec.resources[type];
    const args = await argsFrom(inputs, inputProperties, this.spec);
    if (args.crdState === "native") delete args.crdState;
    for (const [key, problem] of Object.entries(ONLY_IN_NODE))
      if (key in args) throw new KubeflowError(`"${name}" has invalid settings:`, `${key}: ${problem}`);
    for (const key of PREREQUISITES.filter((each) => each in args)) args[key] = await this.components(args[key]);
    // Pulumi runs the provider of hashed CRDs from the project's own node_modules, which such a project lacks.
    const native = { ...args, crdState: "native" };
    const dependsOn = [options.dependsOn ?? []].flat().length > 0 ? options.dependsOn : undefined;
    const component = new CLASSES[type](name, native as never, { ...options, dependsOn });
    // The caller's dependants go ahead as soon as this returns.
    await component.untilServing();
    this.made.set(String((await known(component.urn))?.value), component);
    const state = Object.fromEntries(Object.keys(properties).map((key) => [key, Reflect.get(component, key)]));
    return { urn: component.urn, state };
  }

  /** A component that a program passes to another arrives as its URN. Anything else is left for the checks to refuse. */
  private async components(given: unknown): Promise<unknown> {
    if (Array.isArray(given)) return Promise.all(given.map((each) => this.components(each)));
    return this.made.get(String((await known(given))?.value)) ?? given;
  }
}

export function serve(): Promise<void> {
  const load = createRequire(__filename);
  const plugin = new Plugin(load("../../package.json").version, load("./schema.json"));
  return pulumi.provider.main(plugin, process.argv.slice(2));
}
