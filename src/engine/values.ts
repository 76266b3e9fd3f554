import * as pulumi from "@pulumi/pulumi";
import type { Binding } from "../config/check";
import { fill, fillAll, hasPlaceholderKey, isPlainObject, needsFilling, placeholdersIn, unique } from "../manifest";
import type { Loose } from "../manifest";
import { forPulumi, known } from "./outputs";

/** The Outputs behind an installation's placeholders. */
export class Values {
  private readonly outputs = new Map<string, pulumi.Output<unknown>>();
  private readonly secrets = new Set<string>();

  constructor(private readonly inherited: readonly Values[]) {}

  define(name: string, output: pulumi.Output<unknown>): void {
    this.outputs.set(name, output);
    // Secret values are collected for `redact`. A failure is ignored here, because the resource that uses the value
    // reports it.
    Promise.all([pulumi.isSecret(output), known(output)]).then(
      ([isSecret, result]) => isSecret && typeof result?.value === "string" && this.secrets.add(result.value),
      () => undefined,
    );
  }

  defineAll(bindings: ReadonlyMap<string, Binding>): void {
    for (const [name, { value, secret, accept }] of bindings) {
      const checked = (secret ? pulumi.secret : pulumi.output)<Loose>(value).apply((resolved: unknown) => {
        try {
          return accept(resolved);
        } catch (error) {
          throw forPulumi(error);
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

  hide(secret: string): void {
    this.secrets.add(secret);
  }

  /** Pods' logs and the API server's messages can repeat a secret. */
  redact(text: string): string {
    // A log's lines are indented one by one, so a secret of several lines is looked for line by line.
    const own = [...this.secrets]
      .flatMap((secret) => secret.split("\n").map((line) => line.trim()))
      .sort((left, right) => right.length - left.length)
      .filter((secret) => secret.length >= 4)
      .reduce((result, secret) => result.replaceAll(secret, "[secret]"), text);
    return this.inherited.reduce((result, values) => values.redact(result), own);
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
