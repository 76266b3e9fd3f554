import { randomBytes } from "node:crypto";
import { chmodSync, existsSync, readdirSync, rmSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { type Blueprint, needingCluster, ownObjects, ownSteps } from "../blueprint/blueprint";
import { refuseUnless } from "../config/unsafe";
import { indent, KubeflowError } from "../errors";
import {
  fillAll,
  formatPath,
  idOf,
  isCrd,
  keyedFingerprint,
  needsFilling,
  parseManifests,
  toYamlStream,
} from "../manifest";
import type { Manifest } from "../manifest";
import type { Step } from "../plan/model";
import { lockFor, namesRelease } from "../releases";
import { PlainCredentials } from "../report/credentials";
import { freshValues, masked, secretKeysOf, WITHHELD } from "../report/secrets";
import { EXECUTABLES, exportOf, releaseOfExport, SCRIPT, SCRIPT_MARK } from "../report/export";
import { readIfPresent, writeWithFolders } from "../source/disk";
import { CHECKSUMS, secretChecksumsOf } from "../transform/checksum";
import {
  type Command,
  CONFIG,
  type Flags,
  JSON_FLAG,
  load,
  printExactly,
  refuseEncrypted,
  UsageError,
  warn,
} from "./command";

/** No wave includes these, since only the owner of an existing mesh may apply them. */
const MESH_FILES = { meshConfig: "mesh-owner/mesh-config.yaml", objects: "mesh-owner/policies.yaml" };

export const render: Command = {
  usage: "[--config FILE] [--out DIR [--name NAME]] [--secrets] [--json]",
  summary:
    "Print the objects in an order that can be applied, or write them to DIR as waves. --secrets adds newly generated credentials.",
  options: { ...CONFIG, ...JSON_FLAG, out: { type: "string" }, name: { type: "string" }, secrets: { type: "boolean" } },
  run(flags) {
    if (flags.name !== undefined && !(flags.out && /^[\w.-]+$/.test(String(flags.name))))
      throw new UsageError("--name: goes with --out, and takes letters, digits, dots and dashes, such as ml.");
    const folder = flags.out && resolve(String(flags.out));
    const { blueprint, bindings } = load(flags.config, (common) => {
      const held = folder && !namesRelease(common) ? releaseOfExport(folder) : undefined;
      warn(...(held?.warnings ?? []));
      return held && lockFor(held);
    });
    const lost = needingCluster(blueprint);
    if (flags.out && lost.length > 0)
      throw new KubeflowError("--out: the waves cannot hold these settings:", ...lost, "Remove them.");
    warn(...blueprint.warnings, ...lost);
    const values = flags.secrets ? freshValues(blueprint, bindings) : undefined;
    const readable = ownObjects(blueprint).filter((object) => !isCrd(object) && object.kind !== "Secret");
    if (!values) refuseEncrypted([readable, blueprint.meshRequests.map(({ objects }) => objects)]);
    const plain = new PlainCredentials({ blueprint, bindings });
    const exposed = (values ? [] : ownObjects(blueprint)).flatMap((object) =>
      plain
        .pathsIn(object)
        .map((path) => `${blueprint.authorOf(object) ?? "The settings"}: in ${idOf(object)}, ${formatPath(path)}`),
    );
    if (flags.out && exposed.length > 0)
      refuseUnless(
        blueprint.common,
        "plainCredentials",
        ["--out: the waves would hold what looks like a credential, as plain text:", ...exposed.map(indent)].join("\n"),
        "Keep each in a Secret, which a variable names with `valueFrom.secretKeyRef`. Or pass --secrets, and encrypt the waves.",
      );
    const key = randomBytes(16).toString("hex");
    const shown = (object: Manifest): Manifest => {
      if (!needsFilling(JSON.stringify(object)) && isCrd(object)) return object;
      const copy: Manifest = fillAll(object.kind === "Secret" && !values ? masked(object) : object, values);
      for (const name of secretChecksumsOf(object)) {
        const { annotations } = copy.spec.template.metadata;
        if (values) annotations[name] = keyedFingerprint(annotations[name], key);
        else if (name === CHECKSUMS.Secret) delete annotations[name];
      }
      return copy;
    };
    const steps = ownSteps(blueprint).map((step) => ({ ...step, object: shown(step.object) }));
    const withheld = values
      ? []
      : steps.filter(({ object }) => object.kind === "Secret" && secretKeysOf(object).length > 0);
    if (typeof flags.out === "string") {
      const written = steps.filter((step) => !withheld.includes(step));
      return writeWaves(blueprint, written, withheld, flags.out, flags);
    }
    if (withheld.length > 0)
      warn(`${withheld.length} Secrets hold placeholders, so do not apply this. --secrets fills them in.`);
    if (exposed.length > 0)
      warn(`${exposed.length} credentials outside Secrets are hidden, so do not apply this. --secrets shows them.`);
    const objects = steps.map(({ object }) => (exposed.length > 0 ? plain.without(object, WITHHELD) : object));
    if (flags.json) printExactly({ apiVersion: "v1", kind: "List", items: objects });
    else printExactly(toYamlStream(objects));
  },
};

function writeWaves(
  blueprint: Blueprint,
  steps: readonly Step[],
  withheld: readonly Step[],
  folder: string,
  { json, secrets, name: given }: Flags,
): void {
  const present = existsSync(folder) ? readdirSync(folder) : [];
  if (present.length > 0 && !readIfPresent(join(folder, SCRIPT))?.includes(SCRIPT_MARK)) {
    throw new KubeflowError(
      `--out: ${folder} holds other files.`,
      "Give a new or empty folder, or one that an earlier `render --out` wrote.",
    );
  }
  const earlier = present.filter((each) => /^wave-\d+$/.test(each)).map((wave) => join(folder, wave));
  const former = earlier
    .map((wave) => join(wave, "objects.yaml"))
    .flatMap((file) => parseManifests(String(readIfPresent(file) ?? ""), file).map(({ object }) => object));
  const repositoryPath = relative(".", folder).split(sep).join("/") || ".";
  const name = String(given ?? repositoryPath.replace(/[^\w.-]+/g, "-"));
  const { files, waves, warnings } = exportOf(blueprint, steps, { name, repositoryPath, former });
  const objects = waves.flatMap((wave) => wave.steps).length;
  warn(...warnings);
  for (const wave of earlier)
    for (const file of ["objects.yaml", "kustomization.yaml"]) rmSync(join(wave, file), { force: true });
  for (const file of Object.values(MESH_FILES)) rmSync(join(folder, file), { force: true });
  const forOwner = blueprint.meshRequests.map((request) => request.describe());
  const meshConfig = forOwner.find((each) => each.meshConfig)?.meshConfig;
  if (meshConfig) files.set(MESH_FILES.meshConfig, meshConfig);
  if (forOwner.length > 0) files.set(MESH_FILES.objects, toYamlStream(forOwner.flatMap((each) => each.objects)));
  if (secrets) process.umask(0o077);
  for (const [path, content] of files) writeWithFolders(join(folder, path), content);
  for (const script of EXECUTABLES) chmodSync(join(folder, script), 0o755);
  const needed = withheld.map(({ object }) => ({ id: idOf(object), keys: secretKeysOf(object) }));
  if (json) return printExactly({ folder, waves: waves.length, objects, secretsToProvide: needed });
  const advice =
    needed.length > 0
      ? ["Provide these Secrets, or pass --secrets:", ...needed.map(({ id, keys }) => `  ${id}: ${keys.join(", ")}`)]
      : [];
  if (forOwner.length > 0) advice.push(`Give ${join(folder, dirname(MESH_FILES.objects))} to the owner of the mesh.`);
  printExactly(
    [`Wrote ${objects} objects in ${waves.length} waves. Apply them with ${join(folder, SCRIPT)}.`, ...advice].join(
      "\n",
    ),
  );
}
