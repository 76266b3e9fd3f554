import { isDeepStrictEqual } from "node:util";
import { diffArrays } from "diff";
import { type Blueprint, ownSteps } from "../../blueprint/blueprint";
import { resourceIdOf } from "../../blueprint/duplicates";
import type { Binding } from "../../config/check";
import {
  compareText,
  fillAll,
  fingerprint,
  formatPath,
  groupOf,
  idOf,
  isCrd,
  isPlainObject,
  isReplacement,
  mustGet,
  placeholdersIn,
  servedVersions,
  unique,
} from "../../manifest";
import type { Manifest, Path, V1CustomResourceDefinitionVersion, V1JSONSchemaProps } from "../../manifest";
import { HIDDEN } from "../../redaction";
import { CHECKSUMS } from "../../transform/checksum";
import { visitImages } from "../../transform/image-references";
import { PlainCredentials } from "../credentials";

/** Finding a diff takes time in proportion to its length, and nobody reads one that is longer than this. */
const MOST_CHANGED_LINES = 2000;

const LABEL = /^[-+] metadata\.labels[.[]/;
const SELECTED = /aggregate-to|\.metadata\.labels\["app\.kubernetes\.io\/(name|component|instance|part-of)"/;

/** The riskiest first. */
export const RISKS = ["delete", "replace", "CRD", "RBAC", "image"] as const;
export type Risk = (typeof RISKS)[number];

export interface Change {
  id: string;
  component: string;
  action: "create" | "update" | "replace" | "delete";
  risks: Risk[];
  /** Nothing changes but labels that grant nothing. */
  labelsOnly: boolean;
  /** In the form of a diff. They hold no secret. */
  lines: string[];
}

export interface Side {
  /** The Kubernetes provider's settings in the stack's file. */
  provider?: Record<string, unknown>;
  blueprint: Blueprint;
  bindings: ReadonlyMap<string, Binding>;
}

/** Every leaf by its path. Named list items go by name, so that one insertion does not shift all the rest. */
export function flatten(value: unknown, path: Path = [], leaves = new Map<string, unknown>()): Map<string, unknown> {
  const names = Array.isArray(value)
    ? unique(value.map((item) => item?.name)).filter((name) => typeof name === "string")
    : [];
  if (Array.isArray(value) && value.some((item) => typeof item === "object")) {
    value.forEach((item, at) => flatten(item, [...path, names.length === value.length ? item.name : at], leaves));
  } else if (isPlainObject(value) && Object.keys(value).length > 0) {
    for (const [key, item] of Object.entries(value)) flatten(item, [...path, key], leaves);
  } else if (value !== undefined) leaves.set(formatPath(path), value);
  return leaves;
}

/** What a diff must keep to itself. */
interface Secrets {
  /** Whether a value stands for a secret that differs between the two sides. */
  changed(value: unknown): boolean;
  /** A copy of an object without the credentials that it holds as plain text. */
  hide(object: Manifest): Manifest;
}

function fieldLines(before: Manifest, after: Manifest, { changed, hide }: Secrets): string[] {
  const leavesOf = (object: Manifest): Map<string, unknown> =>
    flatten(object.kind === "Secret" ? decoded(object) : object);
  const [old, next] = [before, after].map(leavesOf);
  const [oldShown, nextShown] = isDeepStrictEqual(old, next) ? [old, next] : [before, after].map(hide).map(leavesOf);
  return unique([...old.keys(), ...next.keys()]).flatMap((path) => {
    if (isDeepStrictEqual(old.get(path), next.get(path)) && !changed(next.get(path))) return [];
    const [from, to] = [oldShown.get(path), nextShown.get(path)];
    const isSecret =
      (after.kind === "Secret" && path.startsWith("data")) ||
      path.includes(CHECKSUMS.Secret) ||
      changed(to) ||
      isDeepStrictEqual(from, to);
    if (isSecret) return [`${from === undefined ? "+" : to === undefined ? "-" : "!"} ${path}: (secret)`];
    if (typeof from === "string" && typeof to === "string" && `${from}${to}`.includes("\n")) {
      return [`! ${path}:`, ...changedLines(from, to)];
    }
    return [
      ...(from === undefined ? [] : [`- ${path}: ${JSON.stringify(from)}`]),
      ...(to === undefined ? [] : [`+ ${path}: ${JSON.stringify(to)}`]),
    ];
  });
}

function changedLines(from: string, to: string): string[] {
  const parts = diffArrays(from.split("\n"), to.split("\n"), { maxEditLength: MOST_CHANGED_LINES });
  if (!parts) return [`!   more than ${MOST_CHANGED_LINES} lines differ`];
  return parts.flatMap(({ added, removed, value }) =>
    added || removed ? value.map((line) => `${added ? "+" : "-"}   ${line}`) : [],
  );
}

function decoded({ data = {}, stringData, ...rest }: Manifest): object {
  const plain = Object.entries<string>(data).map(([key, value]) => [key, Buffer.from(value, "base64").toString()]);
  return { ...rest, data: { ...Object.fromEntries(plain), ...stringData } };
}

/** A schema runs to thousands of lines, so only its versions and its fields' comings and goings are shown. */
function crdLines(before: Manifest, after: Manifest): string[] {
  const fields = (schema: V1JSONSchemaProps | undefined, path: string): string[] =>
    Object.entries<V1JSONSchemaProps>(
      (schema?.items ?? schema?.additionalProperties ?? schema)?.properties ?? {},
    ).flatMap(([name, child]) => [`${path}.${name}`, ...fields(child, `${path}.${name}`)]);
  const [old, next] = [before, after].map(
    ({ spec }) =>
      new Set<string>(
        spec.versions.flatMap((version: V1CustomResourceDefinitionVersion) =>
          fields(version.schema?.openAPIV3Schema, version.name),
        ),
      ),
  );
  const outermost = (these: Set<string>, others: Set<string>): string[] => {
    const only = new Set([...these].filter((path) => !others.has(path)));
    return [...only].filter((path) => !only.has(path.slice(0, path.lastIndexOf("."))));
  };
  const [removed, added] = [outermost(old, next), outermost(next, old)];
  const outline = (object: Manifest): Manifest => ({
    ...object,
    spec: { ...object.spec, versions: servedVersions(object) },
  });
  const isSchemaSame = isDeepStrictEqual(before.spec.versions, after.spec.versions);
  return [
    ...(isSchemaSame
      ? []
      : [`! schema: ${added.length} fields added, ${removed.length} removed; descriptions and rules may differ`]),
    ...removed.map((path) => `- ${path}`),
    ...added.map((path) => `+ ${path}`),
    ...fieldLines(outline(before), outline(after), { changed: () => false, hide: (object) => object }),
  ];
}

function imagesOf(object: Manifest): string[] {
  const images: string[] = [];
  if (!isCrd(object))
    visitImages(structuredClone(object), (reference, isPulled) => (isPulled && images.push(reference), reference));
  return images;
}

/** Labels that only name a chart or a version. They change on every object in an upgrade, and are shown last. */
function isBookkeeping(line: string): boolean {
  return /^[-+] [\w.]*metadata\.(labels|annotations)\["(app\.kubernetes\.io|helm\.sh)\//.test(line);
}

function compare(
  before: Manifest | undefined,
  after: Manifest | undefined,
  secrets: Secrets,
): Omit<Change, "component"> | undefined {
  const object = after ?? before;
  if (!object) return undefined;
  const lines = !before || !after ? [] : isCrd(object) ? crdLines(before, after) : fieldLines(before, after, secrets);
  if (before && after && lines.length === 0) return undefined;
  const action = !before ? "create" : !after ? "delete" : isReplacement(before, after) ? "replace" : "update";
  const known = before ? imagesOf(before) : [];
  const newImages = after ? unique(imagesOf(after)).filter((image) => !known.includes(image)) : [];
  const grantsAccess = groupOf(object) === "rbac.authorization.k8s.io" || object.kind === "AuthorizationPolicy";
  // Namespaces and pods are selected by their labels, and so are the roles that another aggregates.
  const isInert = (line: string): boolean =>
    (isBookkeeping(line) || LABEL.test(line)) && object.kind !== "Namespace" && !SELECTED.test(line);
  const labelsOnly = action === "update" && lines.every(isInert);
  const applies: Record<Risk, boolean> = {
    delete: action === "delete",
    replace: action === "replace",
    CRD: isCrd(object),
    RBAC: grantsAccess,
    image: newImages.length > 0,
  };
  return {
    id: idOf(object),
    action,
    risks: labelsOnly ? [] : RISKS.filter((risk) => applies[risk]),
    labelsOnly,
    lines: before
      ? lines.toSorted((left, right) => Number(isBookkeeping(left)) - Number(isBookkeeping(right)))
      : newImages.map((image) => `+ image: ${image}`),
  };
}

/** A change, with the objects that it is between. They may hold secrets. */
export interface Compared {
  change: Change;
  before?: Manifest;
  after?: Manifest;
}

/** What differs between two configurations, the riskiest first. An object keeps its identity when its owner changes. */
export function changesBetween(base: Side, head: Side): Compared[] {
  const byIdentity = ({ blueprint }: Side): Map<string, { object: Manifest; component: string }> =>
    new Map(ownSteps(blueprint).map((step) => [`${resourceIdOf(step)} ${groupOf(step.object)}`, step]));
  const mark = ({ bindings, blueprint }: Side, name: string): string => {
    const generated = blueprint.credentials.find((each) => name === each.name || name === `${each.name}.hash`);
    if (generated) return `rotation ${generated.rotation}`;
    const value = bindings.get(name)?.value as { ciphertext?: string } | undefined;
    return fingerprint(value?.ciphertext ?? value ?? null);
  };
  const sourceOf = ({ blueprint }: Side, name: string): string => {
    const login = blueprint.credentials.find((credential) => name === `${credential.name}.hash`);
    return placeholdersIn((login?.type === "login" && login.given) || "")[0]?.name ?? name;
  };
  const secretChanged = (value: unknown): boolean =>
    typeof value === "string" &&
    placeholdersIn(value).some(({ name }) => mark(base, sourceOf(base, name)) !== mark(head, sourceOf(head, name)));
  const plain = [base, head].map((side) => new PlainCredentials(side));
  const hide = (object: Manifest): Manifest => plain.reduce((rest, each) => each.without(rest, HIDDEN), object);
  const [old, next] = [byIdentity(base), byIdentity(head)];
  const changes = unique([...old.keys(), ...next.keys()]).flatMap((key): Compared[] => {
    const [before, after] = [old.get(key)?.object, next.get(key)?.object];
    const change = compare(before, after, { changed: secretChanged, hide });
    const { component } = next.get(key) ?? mustGet(old, key);
    return change ? [{ change: { ...change, lines: fillAll(change.lines), component }, before, after }] : [];
  });
  const rank = ({ risks }: Change): number => (risks.length > 0 ? RISKS.indexOf(risks[0]) : RISKS.length);
  return changes.sort(
    ({ change: left }, { change: right }) => rank(left) - rank(right) || compareText(left.id, right.id),
  );
}
