import {
  editStrings,
  IMAGE,
  IMAGE_PATTERN,
  isCrd,
  parseImage,
  splitAtColon,
  visitHolders,
  visitPodSources,
} from "../manifest";
import type { Manifest, PodFiles, PodSource } from "../manifest";

/** Says that a controller changes an image's tag at a user's wish, which it cannot do to one that has a digest. */
export interface Retagging {
  /** What the controller adds to the tag by itself, each of which names another image that is pulled. */
  readonly suffixes: readonly string[];
}

/** `isPulled` is false for a mention that nothing pulls as it stands: an example, a comment, or half of a name. */
export type ImageVisitor = (reference: string, isPulled: boolean, retagging?: Retagging) => string;

/** What components tell the search for pods and images about their objects. */
export interface PodHints {
  readonly files: PodFiles;
  /** Each visits the images that a program joins from several fields, and returns the keys to search no further. */
  readonly joinedImages: readonly ((configMap: Manifest, visit: ImageVisitor) => string[] | void)[];
  /** Each knows the objects whose images one controller retags. */
  readonly retaggings: readonly ((object: Manifest) => Retagging | undefined)[];
  /** Images that the library names and no release does. A lock that lacks their digests is still accepted. */
  readonly addedImages: readonly string[];
  readonly raises: readonly Raise[];
}

/** Later builds that close published holes, and that work with the manifests of the tags that they replace. */
export interface Raise {
  /** Matches the makers' own repositories, written in full. Nobody knows which tags a fork's copy has. */
  readonly repositories: RegExp;
  /** By the tag that a release of upstream's has. Any other tag was somebody's choice, and stays. */
  readonly tags: Readonly<Record<string, string>>;
}

const PUBLIC_HOST = String.raw`(?:(?:[\w-]+\.)?(?:docker|ghcr|gcr|quay|nvcr)\.io|registry\.(?:k8s|istio)\.io|public\.ecr\.aws|[\w-]+\.pkg\.dev|mcr\.microsoft\.com)/`;
/** In a file held in a ConfigMap: the value of a key that ends in "image", or any name on a public registry. */
const EMBEDDED = new RegExp(
  String.raw`(?:(?<=[iI]mage"? *: *["']?)(?=[\w.-]+[:/@])|(?<![\w./:-])(?=${PUBLIC_HOST}))${IMAGE_PATTERN}(?=["',\s]|\\n|$)`,
  "g",
);

/** A setting whose name ends in "image" may be a switch, as Knative's for volumes from images is. */
const SWITCH = /^(true|false|auto|enabled|disabled|allowed)$/;

/** Calls `visit` on every image that an object names, and puts the result in its place. */
export function visitImages(object: Manifest, visit: ImageVisitor, hints?: PodHints): void {
  if (isCrd(object) || object.kind === "Secret") return;
  const ofObject = hints?.retaggings.map((retaggingOf) => retaggingOf(object)).find(Boolean);
  const results = new Set<string>();
  // A file that is searched as text may also be read as data, and an image must not be moved twice.
  const once: ImageVisitor = (reference, isPulled, retagging = ofObject) => {
    if (results.has(reference)) return reference;
    const result = visit(reference, isPulled, retagging);
    if (result !== reference) results.add(result);
    return result;
  };
  const whole = (text: string): string => (IMAGE.test(text) && !SWITCH.test(text) ? once(text, true) : text);
  // Outside a container, one word may be a part of a name, to which a program adds its own registry.
  const mentioned = (text: string): string =>
    /[/:@]/.test(text) ? whole(text) : whole(text).replace(/^docker\.io\/library\//, "");
  const visitContainers = ({ containers }: PodSource): void => {
    for (const container of containers)
      if (typeof container.image === "string") container.image = whole(container.image);
  };
  if (object.kind === "ConfigMap") visitConfigMap(object, once, mentioned, hints);
  visitPodSources(object, visitContainers, hints?.files);
  if (object.kind !== "ConfigMap")
    visitMentions(object, mentioned, (text) => (IMAGE.test(text) ? once(text, false) : text));
}

/** Controllers are told of the images that they start in variables, in arguments, and in fields of their own. */
function visitMentions(object: Manifest, whole: (text: string) => string, half: (text: string) => string): void {
  const variables = new Set<string>();
  visitHolders(object, ({ name }) => typeof name === "string" && name.endsWith("TAG") && variables.add(name));
  const hasTagBeside = (name: string): boolean => /IMAGE$/.test(name) && variables.has(name.replace(/IMAGE$/, "TAG"));
  editStrings(object, (text, key, holder) => {
    if (key === "value" && hasTagBeside(holder.name)) return half(text);
    const previous = Array.isArray(holder) ? holder[Number(key) - 1] : undefined;
    if (key === "image" || (key === "value" && /IMAGE$/.test(holder.name)) || /^--?[\w-]*image$/.test(previous))
      return whole(text);
    return text.replace(/^(--?[\w-]*image=)(.+)$/, (_, flag, value) => flag + whole(value));
  });
}

function visitConfigMap(
  object: Manifest,
  visit: ImageVisitor,
  whole: (text: string) => string,
  hints?: PodHints,
): void {
  const { data = {} } = object;
  const done = hints?.joinedImages.flatMap((visitJoined) => visitJoined(object, visit) ?? []) ?? [];
  for (const [key, text] of Object.entries<string>(data)) {
    if (done.includes(key) || typeof text !== "string") continue;
    data[key] = /image$/i.test(key)
      ? whole(text)
      : text.replace(EMBEDDED, (reference, offset: number) => {
          // A template inside a file may be one quoted text, whose line breaks are escaped.
          const start = Math.max(text.lastIndexOf("\n", offset), text.lastIndexOf("\\n", offset));
          const lineSoFar = text.slice(start + 1, offset);
          // In a script, a name with no tag is one that the script completes, or is in its documentation.
          const isWhole =
            parseImage(reference).version !== "" || (!/\.(py|sh)$/.test(key) && /image"? *: *"?$/i.test(lineSoFar));
          const isPulled = key !== "_example" && !lineSoFar.includes("#") && isWhole;
          return visit(reference, isPulled);
        });
  }
}

/** An image as the two fields from which some programs join its name. */
export function splitTag(reference: string, nameKey: string, tagKey: string): Record<string, string> {
  const [name, tag] = splitAtColon(reference);
  return { [nameKey]: name, ...(tag && { [tagKey]: tag }) };
}
