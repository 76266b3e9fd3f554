import { fullName, isCrd, needsFilling, parseImage } from "../../manifest";
import type { Step } from "../../plan/model";
import { visitImages } from "../../transform/image-references";
import type { ImageMove } from "../../transform/images";
import { type Blueprint, ownSteps } from "../blueprint";
import type { Program } from "./model";

/** One image of a program, as a stack runs it. */
export interface Build {
  readonly program: Program;
  readonly image: string;
  /** How the `images` settings gave it. Absent if a patch or `transform` wrote it. */
  readonly move?: ImageMove;
  /** The first step that names it. */
  readonly step: Step;
}

function isNamedAs({ repository, ending }: Program, image: string): boolean {
  return `/${parseImage(image).repository}`.endsWith(`/${ending ?? repository.split("/").at(-1)}`);
}

function imagesIn({ object }: Step, { catalog }: Blueprint): string[] {
  const found: string[] = [];
  if (!isCrd(object))
    visitImages(structuredClone(object), (image, isPulled) => (isPulled && found.push(image), image), catalog.podHints);
  return found;
}

/** A program is known by its image's name, by the name that an override replaced, or by the place where it runs. */
export function buildsOf(blueprint: Blueprint): Build[] {
  const steps = ownSteps(blueprint).map((step) => ({ step, images: imagesIn(step, blueprint) }));
  const moveTo = (image: string): ImageMove | undefined => {
    const name = fullName(parseImage(image));
    return blueprint.images.find(({ target }) => `${name}@`.startsWith(`${fullName(parseImage(target))}@`));
  };
  // An image whose registry is an Output cannot be recognised as one, so its text is looked for.
  const late = blueprint.images.filter(({ target }) => needsFilling(target)).map(({ target }) => target);
  for (const { step, images } of late.length > 0 ? steps : []) {
    const text = isCrd(step.object) ? "" : JSON.stringify(step.object);
    images.push(...late.filter((target) => text.includes(target)));
  }
  const programs = blueprint.catalog.specs.flatMap((spec) => spec.programs ?? []);
  return programs.flatMap((program) => {
    const builds = new Map<string, Build>();
    for (const { step, images } of steps) {
      const named = images.filter(
        (image) => isNamedAs(program, image) || isNamedAs(program, moveTo(image)?.source ?? ""),
      );
      // Istio's injector puts its own image in place of `auto`.
      for (const image of [program.imageIn?.(step.object) ?? [], named].flat().filter((each) => each !== "auto"))
        if (!builds.has(image)) builds.set(image, { program, image, move: moveTo(image), step });
    }
    return [...builds.values()];
  });
}
