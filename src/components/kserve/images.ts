import { editEmbeddedJson, groupOf, type Manifest } from "../../manifest";
import { type ImageVisitor, type PodHints, type Retagging, splitTag } from "../../transform/image-references";

/** KServe goes by these names when it adds `-gpu` to the tag for a model that asks for a GPU. */
const WITH_GPU_BUILD = ["kserve-huggingfaceserver", "kserve-tensorflow-serving", "kserve-torchserve"];

/** A model's `runtimeVersion` takes the place of its runtime's tag. KServe skips that, and `-gpu`, beside a digest. */
function retaggingOf(object: Manifest): Retagging | undefined {
  if (groupOf(object) !== "serving.kserve.io" || !object.kind.endsWith("ServingRuntime")) return undefined;
  return { suffixes: WITH_GPU_BUILD.includes(object.metadata.name) ? ["-gpu"] : [] };
}

/** KServe joins a name and a version, which is the explainer's `runtimeVersion` if it has one. */
function visitExplainerImages({ data }: Manifest, visit: ImageVisitor): string[] {
  for (const [name, { image, defaultImageVersion }] of Object.entries<Record<string, string>>(
    JSON.parse(data?.explainers ?? "{}"),
  )) {
    const reference = `${image}:${defaultImageVersion}`;
    const target = visit(reference, true, { suffixes: [] });
    if (target !== reference)
      editEmbeddedJson(data, "explainers", (all) =>
        Object.assign(all[name], splitTag(target, "image", "defaultImageVersion")),
      );
  }
  return ["explainers"];
}

export const IMAGE_HINTS: Partial<PodHints> = { joinedImages: [visitExplainerImages], retaggings: [retaggingOf] };
