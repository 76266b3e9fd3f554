import { gte, lt, SemVer } from "semver";
import type { Advisory, Program } from "./model";

const TAG = /^v?(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?(?:[-_](.+))?$/;

/** Some makers write `4.00`, which is no semantic version. A variant, such as `-distroless`, is the same version. */
function parse(tag: string): { version: SemVer; hasPatch: boolean } | undefined {
  const found = TAG.exec(tag);
  if (!found) return undefined;
  const [, major, minor, patch, suffix = ""]: (string | undefined)[] = found;
  const early = /^(alpha|beta|rc|dev)/.test(suffix) ? "-0" : "";
  return {
    version: new SemVer([major, minor, patch ?? 0].map(Number).join(".") + early),
    hasPatch: patch !== undefined,
  };
}

/** Undefined for a tag that names no single version, such as `latest`, or `1.28` where the makers write `1.28.5`. */
export function versionOf(tag: string | undefined, { advisories }: Program): SemVer | undefined {
  const parsed = tag === undefined ? undefined : parse(tag);
  const known = advisories.flatMap(({ fixedIn }) => fixedIn).map(parse);
  return parsed && known.every((each) => each?.hasPatch === parsed.hasPatch) ? parsed.version : undefined;
}

export function isSameLine(left: SemVer, right: SemVer): boolean {
  return left.major === right.major && left.minor === right.minor;
}

/** The nearest version that closes a hole which this one has. A minor version that got no fix stays open. */
export function fixFor(version: SemVer, { fixedIn }: Advisory): string | undefined {
  return fixedIn.find((fix) => lt(version, read(fix)));
}

export function isAffected(version: SemVer, advisory: Advisory): boolean {
  const { since, fixedIn } = advisory;
  if (since && lt(version, read(since))) return false;
  if (fixedIn.map(read).some((fix) => isSameLine(version, fix) && gte(version, fix))) return false;
  return fixedIn.length === 0 || fixFor(version, advisory) !== undefined;
}

function read(known: string): SemVer {
  const parsed = parse(known);
  if (!parsed) throw new Error(`${known} is not a version.`);
  return parsed.version;
}
