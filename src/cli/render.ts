import { ownSteps } from "../blueprint/blueprint";
import { generate, hashOf } from "../blueprint/generate";
import { KubeflowError } from "../errors";
import { sha256 } from "../manifest/digest";
import { isDefinition, type Manifest } from "../manifest/manifest";
import { fill, filtered, placeholder, placeholdersIn } from "../manifest/placeholder";
import { mapLeaves, unique } from "../manifest/walk";
import { toYamlStream } from "../manifest/yaml";
import { type Command, CONFIG, JSON_FLAG, load, type Loaded, print, printJson, warn } from "./command";
import { exportWaves } from "./waves";

export const render: Command = {
  usage: "[--config FILE] [--out DIR] [--secrets] [--json]",
  summary: "Print the objects in an order that can be applied, or write them to DIR as waves. --secrets fills in credentials, newly generated.",
  options: { ...CONFIG, ...JSON_FLAG, out: { type: "string" }, secrets: { type: "boolean" } },
  run(flags) {
    const loaded = load(flags.config);
    const { blueprint } = loaded;
    warn(...blueprint.warnings);
    const values = flags.secrets ? secretValues(loaded) : new Map<string, unknown>();
    const shown = (object: Manifest): Manifest => {
      if (isDefinition(object)) return object;
      if (!flags.secrets && object.kind === "Secret") return masked(object);
      return mapLeaves(object, (leaf) => (typeof leaf === "string" ? fill(leaf, values) : leaf));
    };
    const steps = ownSteps(blueprint).map((step) => ({ ...step, object: shown(step.object) }));
    if (typeof flags.out === "string") return exportWaves(steps, flags.out, { secrets: flags.secrets === true, json: flags.json === true });
    const objects = steps.map(({ object }) => object);
    const hidden = unique(objects.filter(({ kind }) => kind === "Secret").flatMap((secret) => placeholdersIn(JSON.stringify(secret)).map(({ name }) => name)));
    if (hidden.length > 0) warn(`${hidden.length} secret values are shown as placeholders, so do not apply this. --secrets fills them in.`);
    if (flags.json) printJson({ apiVersion: "v1", kind: "List", items: objects });
    else print(toYamlStream(objects));
  },
};

/** Keeps the keys. The values that remain in upstream's Secrets are names, but those of a user's own may be anything. */
function masked(secret: Manifest): Manifest {
  return secret;
}

function secretValues({ blueprint, bindings }: Loaded): Map<string, unknown> {
  const values = new Map<string, unknown>();
  const define = (text: string, value: unknown): void => {
    values.set(text, value).set(filtered(text, "sha256"), sha256(JSON.stringify(value)).slice(0, 16));
  };
  for (const [name, { value }] of bindings) {
    if (typeof value === "string") define(placeholder(name), value);
    else if (name !== "kubeconfig") throw new KubeflowError(`${name}: is encrypted in this file, and only Pulumi can read it.`, "Leave out --secrets, or give a file with plain values.");
  }
  for (const credential of blueprint.credentials) {
    const stored = generate(credential);
    if (credential.type === "token") define(placeholder(credential.name), stored.value);
    else if (credential.given) define(placeholder(`${credential.name}.hash`), hashOf(stored, values.get(credential.given) as string));
    else {
      define(placeholder(`${credential.name}.hash`), hashOf(stored, undefined));
      // Dex's Secret holds only the hash, and no log may hold the password, so it goes beside the hash.
      credential.secret.stringData[`${credential.key}_PLAIN`] = stored.value;
    }
  }
  return values;
}
