import * as pulumi from "@pulumi/pulumi";
import type { Binding } from "../config/check";
import { fill, fillAll, hasPlaceholderKey, isPlainObject, needsFilling, placeholdersIn, unique } from "../manifest";
import type { Loose } from "../manifest";
import { Redactor } from "../redaction";
import { forPulumi, known } from "./outputs";

/** The Outputs behind an installation's placeholders. */
export class Values {
  private readonly outputs = new Map<string, pulumi.Output<unknown>>();
  /** Pods' logs and the API server's messages can repeat a secret, so every message goes through this. */
  readonly redactor: Redactor;

  constructor(private readonly inherited: readonly Values[]) {
    this.redactor = new Redactor(inherited.map(({ redactor }) => redactor));
  }

  define(name: string, output: pulumi.Output<unknown>): void {
    this.outputs.set(name, output);
    // Secret values are collected for the redactor. A failure is ignored here, because the resource that uses the value
    // reports it.
    Promise.all([pulumi.isSecret(output), known(output)]).then(
      ([isSecret, result]) => isSecret && this.redactor.add(result?.value),
      () => undefined,
    );
  }

  defineAll(bindings: ReadonlyMap<string, Binding>): void {
    for (const [name, { value, secret, accept }] of bindings) {
      const checked = (secret ? pulumi.secret : pulumi.output)<Loose>(value).apply((resolved: unknown) => {
        try {
          return accept(resolved);
        } catch (error) {
          throw forPulumi(error, this.redactor);
        }
      });
      this.define(name, checked);
    }
  }

  /** Binds in the one string that holds a placeholder, so that the rest of an object stays known and readable. */
  private bind(text: string): unknown {
    return needsFilling(text) ? this.filling(text, text) : text;
  }

  bindText(text: string): pulumi.Output<string> {
    return pulumi.output<string>(this.bindAll(text));
  }

  /** The text with its values in place. Undefined while one of them is unknown. */
  async resolve(text: string): Promise<string | undefined> {
    return (await known(this.bindText(text)))?.value;
  }

  bindAll(data: unknown): Loose {
    if (typeof data === "string") return this.bind(data);
    if (Array.isArray(data)) return data.map((item) => this.bindAll(item));
    if (!isPlainObject(data)) return data;
    // A key cannot be an Output, so a map with a placeholder in a key becomes one Output as a whole.
    if (hasPlaceholderKey(data)) return this.filling(data, JSON.stringify(data));
    return Object.fromEntries(Object.entries(data).map(([key, item]) => [fill(key), this.bindAll(item)]));
  }

  private filling(data: unknown, text: string): unknown {
    const names = unique(placeholdersIn(text).map(({ name }) => name)).filter((name) => this.find(name));
    if (names.length === 0) return fillAll(data);
    return pulumi
      .all(names.map((name) => this.find(name)))
      .apply((values) => fillAll(data, new Map(names.map((name, at) => [name, values[at]]))));
  }

  private find(name: string): pulumi.Output<unknown> | undefined {
    return this.outputs.get(name) ?? this.inherited.map((values) => values.find(name)).find(Boolean);
  }
}
