import { IMAGE, IMAGE_PATTERN, parseImage, splitAtColon } from "../manifest/image";
import { isDefinition, type Loose, type Manifest } from "../manifest/manifest";
import { visitPodSources } from "../manifest/pod-specs";
import { setEnv } from "../manifest/pods";
import { editStrings } from "../manifest/walk";
import { editEmbeddedJson } from "../manifest/yaml";

/** `isPulled` is false for a mention that nothing pulls as it stands: an example, a comment, or half of a name. */
export type ImageVisitor = (reference: string, isPulled: boolean) => string;

const PUBLIC_HOST = String.raw`(?:(?:[\w-]+\.)?(?:docker|ghcr|gcr|quay|nvcr)\.io|registry\.(?:k8s|istio)\.io|public\.ecr\.aws|[\w-]+\.pkg\.dev|mcr\.microsoft\.com)/`;
/** In a file held in a ConfigMap: the value of a key that ends in "image", or any name on a public registry. */
const EMBEDDED = new RegExp(
  String.raw`(?:(?<=[iI]mage"? *: *["']?)(?=[\w.-]+[:/@])|(?<![\w./:-])(?=${PUBLIC_HOST}))${IMAGE_PATTERN}(?=["',\s]|$)`,
  "g",
);

/** Calls `visit` on every image that an object names, and puts the result in its place. */
export function visitImages(object: Manifest, visit: ImageVisitor): void {
  if (isDefinition(object) || object.kind === "Secret") return;
  const results = new Set<string>();
  // A file that is searched as text may also be read as data, and an image must not be moved twice.
  const once: ImageVisitor = (reference, isPulled) => {
    if (results.has(reference)) return reference;
    const result = visit(reference, isPulled);
    if (result !== reference) results.add(result);
    return result;
  };
  const whole = (text: string): string =>
    IMAGE.test(text) && !/^(true|false|auto)$/.test(text) ? once(text, true) : text;
  if (object.kind === "ConfigMap") visitConfigMap(object, once, whole);
  else visitMentions(object, whole);
  visitPodSources(object, ({ containers }) => {
    for (const container of containers)
      if (typeof container.image === "string") container.image = whole(container.image);
  });
}

/** Controllers are told of the images that they start in variables, in arguments, and in fields of their own. */
function visitMentions(object: Manifest, whole: (text: string) => string): void {
  editStrings(object, (text, key, holder) => {
    const previous = Array.isArray(holder) ? holder[Number(key) - 1] : undefined;
    if (key === "image" || (key === "value" && /IMAGE$/.test(holder.name)) || /^--?[\w-]*image$/.test(previous))
      return whole(text);
    return text.replace(/^(--?[\w-]*image=)(.+)$/, (_, flag, value) => flag + whole(value));
  });
}

function visitConfigMap({ metadata, data = {} }: Manifest, visit: ImageVisitor, whole: (text: string) => string): void {
  if (metadata.name.startsWith("istio-sidecar-injector") && data.values) joinProxyImage(data, visit);
  if (data.explainers) joinExplainerImages(data, visit);
  for (const [key, text] of Object.entries<string>(data)) {
    if (key === "explainers" || typeof text !== "string") continue;
    data[key] = /image$/i.test(key)
      ? whole(text)
      : text.replace(EMBEDDED, (reference, offset: number) => {
          const lineSoFar = text.slice(text.lastIndexOf("\n", offset) + 1, offset);
          const isPulled =
            key !== "_example" &&
            !lineSoFar.includes("#") &&
            (parseImage(reference).version !== "" || /image"? *: *"?$/i.test(lineSoFar));
          return visit(reference, isPulled);
        });
  }
}

/** Istio joins a hub, a name and a tag, unless the name has a slash. */
function joinProxyImage(data: Loose, visit: ImageVisitor): void {
  const { hub, tag, proxy } = JSON.parse(data.values).global;
  if (proxy.image.includes("/")) return;
  const reference = `${hub}/${proxy.image}:${tag}`;
  const target = visit(reference, true);
  if (target === reference) return;
  editEmbeddedJson(data, "values", ({ global }) => {
    global.proxy.image = global.proxy_init.image = target;
    // Istio looks under the hub for any other image of its own.
    if (target.endsWith(`/${proxy.image}:${tag}`)) global.hub = target.slice(0, target.lastIndexOf("/"));
  });
}

/** KServe joins a name and a version. */
function joinExplainerImages(data: Loose, visit: ImageVisitor): void {
  for (const [name, { image, defaultImageVersion }] of Object.entries<Loose>(JSON.parse(data.explainers))) {
    const reference = `${image}:${defaultImageVersion}`;
    const target = visit(reference, true);
    if (target !== reference)
      editEmbeddedJson(data, "explainers", (all) =>
        Object.assign(all[name], splitTag(target, "image", "defaultImageVersion")),
      );
  }
}

function splitTag(reference: string, nameKey: string, tagKey: string): Record<string, string> {
  const [name, tag] = splitAtColon(reference);
  return { [nameKey]: name, ...(tag && { [tagKey]: tag }) };
}

/** Pipelines' profile controller starts the web app's image in each profile, under a name built into its script. */
export function followFrontendImage(objects: readonly Manifest[]): void {
  const container = (name: string): Loose =>
    objects.find((each) => each.kind === "Deployment" && each.metadata.name === name)?.spec.template.spec.containers[0];
  const [frontend, controller] = [container("ml-pipeline-ui"), container("kubeflow-pipelines-profile-controller")];
  if (!frontend || !controller) return;
  for (const [name, value] of Object.entries(splitTag(frontend.image, "FRONTEND_IMAGE", "FRONTEND_TAG")))
    setEnv(controller, name, value);
}
