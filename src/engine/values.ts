import * as pulumi from "@pulumi/pulumi";
import type { Binding } from "../config/check";
import { fingerprint } from "../manifest/digest";
import type { Loose } from "../manifest/manifest";
import { fill, placeholdersIn } from "../manifest/placeholder";
import { mapLeaves } from "../manifest/walk";
import { forPulumi, known } from "./outputs";

/** The Outputs behind an installation's placeholders. */
export class Values {
  private readonly outputs = new Map<string, pulumi.Output<unknown>>();
  private readonly secrets = new Set<string>();

  constructor(private readonly inherited: readonly Values[]) {}

  define(name: string, output: pulumi.Output<unknown>): void {
    this.outputs.set(name, output);
    // Whoever uses the value reports its failure.
    Promise.all([pulumi.isSecret(output), known(output)]).then(
      ([isSecret, result]) => isSecret && typeof result?.value === "string" && this.secrets.add(result.value),
      () => undefined,
    );
  }

  defineAll(bindings: ReadonlyMap<string, Binding>): void {
    for (const [name, { value, secret, accept }] of bindings) {
      const checked = (secret ? pulumi.secret<Loose>(value) : pulumi.output<Loose>(value)).apply(
        (resolved: unknown) => {
          try {
            return accept(resolved);
          } catch (error) {
            throw forPulumi(error);
          }
        },
      );
      this.define(name, checked);
    }
  }

  /** Binds in the one string that holds a placeholder, so that the rest of an object stays known and readable. */
  bind(text: string): unknown {
    const present = placeholdersIn(text).flatMap((each) => {
      const output = this.find(each.name);
      if (!output) return [];
      return [
        {
          text: each.text,
          output: each.filters.includes("sha256") ? output.apply((value) => fingerprint(value)) : output,
        },
      ];
    });
    if (present.length === 0) return text;
    return pulumi
      .all(present.map(({ output }) => output))
      .apply((values) => fill(text, new Map(present.map((each, at) => [each.text, values[at]]))));
  }

  bindAll(data: unknown): Loose {
    return mapLeaves(data, (leaf) => (typeof leaf === "string" ? this.bind(leaf) : leaf));
  }

  /** Pods' logs and the API server's messages can repeat a secret. */
  redact(text: string): string {
    const own = [...this.secrets]
      .filter((secret) => secret.length >= 4)
      .reduce((result, secret) => result.replaceAll(secret, "[secret]"), text);
    return this.inherited.reduce((result, values) => values.redact(result), own);
  }

  private find(name: string): pulumi.Output<unknown> | undefined {
    return this.outputs.get(name) ?? this.inherited.map((values) => values.find(name)).find(Boolean);
  }
}
