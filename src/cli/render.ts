import { chmodSync, existsSync, readdirSync, rmSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { ownSteps } from "../blueprint/blueprint";
import { KubeflowError } from "../errors";
import { idOf } from "../manifest/identity";
import { isBuiltIn } from "../manifest/kinds";
import { isDefinition, type Manifest } from "../manifest/manifest";
import { fill, placeholdersIn } from "../manifest/placeholder";
import { mapLeaves } from "../manifest/walk";
import { toYamlStream } from "../manifest/yaml";
import type { Step } from "../plan/model";
import { freshValues, masked, secretKeysOf } from "../report/secrets";
import { SCRIPT, SCRIPT_MARK, waveFiles } from "../report/waves";
import { readIfPresent, writeWithFolders } from "../source/disk";
import { CHECKSUMS } from "../transform/checksum";
import { type Command, CONFIG, type Flags, JSON_FLAG, load, print, printJson, warn } from "./command";

export const render: Command = {
  usage: "[--config FILE] [--out DIR] [--secrets] [--json]",
  summary:
    "Print the objects in an order that can be applied, or write them to DIR as waves. --secrets adds newly generated credentials.",
  options: { ...CONFIG, ...JSON_FLAG, out: { type: "string" }, secrets: { type: "boolean" } },
  run(flags) {
    const { blueprint, bindings } = load(flags.config);
    warn(...blueprint.warnings);
    const values = flags.secrets ? freshValues(blueprint, bindings) : undefined;
    const shown = (object: Manifest): Manifest => {
      if (isDefinition(object)) return object;
      if (values) return mapLeaves(object, (leaf) => (typeof leaf === "string" ? fill(leaf, values) : leaf));
      delete object.spec?.template?.metadata?.annotations?.[CHECKSUMS.Secret];
      return object.kind === "Secret" ? masked(object) : object;
    };
    const steps = ownSteps(blueprint).map((step) => ({ ...step, object: shown(step.object) }));
    const withheld = values
      ? []
      : steps.filter(({ object }) => object.kind === "Secret" && secretKeysOf(object).length > 0);
    if (typeof flags.out === "string") return writeWaves(steps, withheld, flags.out, flags);
    if (withheld.length > 0)
      warn(`${withheld.length} Secrets hold placeholders, so do not apply this. --secrets fills them in.`);
    const objects = steps.map(({ object }) => object);
    if (flags.json) printJson({ apiVersion: "v1", kind: "List", items: objects });
    else print(toYamlStream(objects));
  },
};

function writeWaves(all: readonly Step[], withheld: readonly Step[], folder: string, { json, secrets }: Flags): void {
  const steps = all.filter((step) => !withheld.includes(step));
  const [unknown] = steps.flatMap(({ object }) => (isDefinition(object) ? [] : placeholdersIn(JSON.stringify(object))));
  if (unknown)
    throw new KubeflowError(
      `${unknown.name}: is encrypted in this file, and the waves need its value.`,
      "Give a file with plain values.",
    );
  const present = existsSync(folder) ? readdirSync(folder) : [];
  if (present.length > 0 && !readIfPresent(join(folder, SCRIPT))?.includes(SCRIPT_MARK)) {
    throw new KubeflowError(
      `--out: ${folder} holds other files.`,
      "Give a new or empty folder, or one that an earlier `render --out` wrote.",
    );
  }
  for (const wave of present.filter((name) => /^wave-\d+$/.test(name))) {
    for (const file of ["objects.yaml", "kustomization.yaml"]) rmSync(join(folder, wave, file), { force: true });
  }
  const files = waveFiles(steps, relative(".", folder).split(sep).join("/") || ".", (object) => !isBuiltIn(object));
  if (secrets) process.umask(0o077);
  for (const [path, content] of files) writeWithFolders(join(folder, path), content);
  chmodSync(join(folder, SCRIPT), 0o755);
  const waves = [...files.keys()].filter((path) => path.endsWith("/objects.yaml")).length;
  const needed = withheld.map(({ object }) => ({ id: idOf(object), keys: secretKeysOf(object) }));
  if (json) return printJson({ folder, waves, objects: steps.length, secretsToProvide: needed });
  const advice =
    needed.length > 0
      ? ["Provide these Secrets, or pass --secrets:", ...needed.map(({ id, keys }) => `  ${id}: ${keys.join(", ")}`)]
      : [];
  print(
    [`Wrote ${steps.length} objects in ${waves} waves. Apply them with ${join(folder, SCRIPT)}.`, ...advice].join("\n"),
  );
}
