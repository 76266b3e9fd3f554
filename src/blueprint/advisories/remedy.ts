import { compare, type SemVer } from "semver";
import { formatPath, idOf, needsFilling, parseImage } from "../../manifest";
import { DEFAULT_RELEASE } from "../../releases";
import { LOCK_AGAIN } from "../../transform/digests";
import { raised, sourceOf } from "../../transform/images";
import type { Blueprint } from "../blueprint";
import type { Build } from "./builds";
import type { Program } from "./model";
import { isSameLine, versionOf } from "./versions";

export interface Tagged {
  readonly tag: string;
  readonly version: SemVer;
}

/** The builds of a program that the library installs by itself, in rising order. It recommends no other. */
export function ownBuildsOf(program: Program, { catalog }: Blueprint): Tagged[] {
  return catalog.podHints.raises
    .filter(({ repositories }) => repositories.test(program.repository))
    .flatMap(({ tags }) => Object.values(tags))
    .flatMap((tag) => {
      const version = versionOf(tag, program);
      return version ? [{ tag, version }] : [];
    })
    .sort((left, right) => compare(left.version, right.version));
}

/** Where the user chose a build's version, if they did. */
export function choiceOf({ move, step }: Build, blueprint: Blueprint): string | undefined {
  if (!move || (step.isUsers && move.source === move.target))
    return (blueprint.isAuthored(step.object) && blueprint.authorOf(step.object)) || idOf(step.object);
  const overrides = Object.entries(blueprint.common.images?.overrides ?? {});
  const [key] =
    overrides.find(([each]) => sourceOf(each) === move.source) ??
    overrides.find(
      ([each, value]) =>
        sourceOf(each) === parseImage(move.source).repository && (needsFilling(value) || parseImage(value).version),
    ) ??
    [];
  return key && formatPath(["images", "overrides", key]);
}

/** The setting that moves a build from its version to a later one. */
export function remedyFor(build: Build, from: SemVer, to: Tagged, blueprint: Blueprint): string {
  const { program, image, move } = build;
  const choice = choiceOf(build, blueprint);
  if (choice || !move) return `Give it the tag ${to.tag} in \`${choice}\`.`;
  if (raised(move.source, blueprint.catalog.podHints.raises) !== move.source)
    return `The lock's digest holds it there. ${LOCK_AGAIN}`;
  if (!program.spansMinors && !isSameLine(from, to.version))
    return `Move to release ${DEFAULT_RELEASE}, in which the library installs a fixed version.`;
  const repository = needsFilling(image) ? "YOUR-COPY" : parseImage(image).repository;
  return `Set \`images.overrides: { "${move.source}": "${repository}:${to.tag}" }\`.`;
}
