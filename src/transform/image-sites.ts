import { isDefinition, type Loose, type Manifest } from "../manifest/manifest";
import { setEnv } from "../manifest/pods";
import { editStrings, visitHolders } from "../manifest/walk";
import { editEmbeddedJson } from "../manifest/yaml";
import { parseImage } from "./image-name";

/** `isPulled` is false for a mention that nothing pulls as it stands: an example, a comment, or half of a name. */
export type ImageVisitor = (reference: string, isPulled: boolean) => string;

const NAME = String.raw`[a-z0-9][\w.-]*(?::\d+(?=/))?(?:/[\w.-]+)*(?::\w[\w.-]*)?(?:@sha256:[0-9a-f]{64})?`;
const WHOLE = new RegExp(`^${NAME}$`);
const PUBLIC_HOST = String.raw`(?:(?:[\w-]+\.)?(?:docker|ghcr|gcr|quay|nvcr)\.io|registry\.(?:k8s|istio)\.io|public\.ecr\.aws|[\w-]+\.pkg\.dev|mcr\.microsoft\.com)/`;
/** In a file held in a ConfigMap: the value of a key that ends in "image", or any name on a public registry. */
const EMBEDDED = new RegExp(
  String.raw`(?:(?<=[iI]mage"? *: *["']?)(?=[\w.-]+[:/@])|(?<![\w./:-])(?=${PUBLIC_HOST}))${NAME}(?=["',\s]|$)`,
  "g",
);

/** Calls `visit` on every image that an object names, and puts the result in its place. */
export function visitImages(object: Manifest, visit: ImageVisitor): void {
  if (isDefinition(object) || object.kind === "Secret") return;
  const whole = (text: string): string =>
    WHOLE.test(text) && !/^(true|false|auto)$/.test(text) ? visit(text, true) : text;
  if (object.kind === "ConfigMap") return visitConfigMap(object, visit, whole);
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
  const [, name, tag] = /^(.*):([\w.-]+)$/.exec(reference) ?? [];
  return name ? { [nameKey]: name, [tagKey]: tag } : { [nameKey]: reference };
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

/** Names pull secrets wherever a pod comes from: templates, accounts, runtimes and the sidecar injector. */
export function addPullSecrets(object: Manifest, names: readonly string[]): void {
  const add = (holder: Loose): void => {
    const present: Loose[] = holder.imagePullSecrets ?? [];
    holder.imagePullSecrets = [
      ...present,
      ...names.filter((name) => !present.some((each) => each.name === name)).map((name) => ({ name })),
    ];
  };
  if (isDefinition(object)) return;
  if (object.kind === "ServiceAccount") return add(object);
  if (object.kind === "Image") return add(object.spec);
  if (object.kind === "ConfigMap" && object.metadata.name === "istio-sidecar-injector") {
    return editEmbeddedJson(object.data, "values", ({ global }) => (global.imagePullSecrets = names));
  }
  visitHolders(object.spec, (holder) => Array.isArray(holder.containers) && add(holder));
}
