import { dirname, relative, resolve, sep } from "node:path";
import { z } from "zod";
import { readTextFile } from "../config/text-file";
import { KubeflowError } from "../errors";
import { formatPath } from "../manifest";

const MOST_MEGABYTES = 10;
export const LOCK_FORMAT = 2;

export const DIGEST = /^sha256:[0-9a-f]{64}$/;
export const REPOSITORY_NAME = /^\w[\w.-]*\/(?!\.\.?$)[\w.-]+$/;

/** A lock may come from anywhere, and its paths are written below a temporary folder. */
const relativePath = z.string().refine((path) => path.split(/[/\\]/).every((part) => part !== "" && part !== ".."), {
  error: "must be a path inside the repository",
});

const repository = z.strictObject({
  name: z.string().regex(REPOSITORY_NAME),
  /** The tag, branch or commit by which it was asked for, or by which a kustomization names it. */
  ref: z.string().min(1),
  commit: z.string().regex(/^[0-9a-f]{40}$/),
  /** For a local checkout: its folder. In the file it starts from the file's own folder. */
  path: z.string().min(1).optional(),
  /** SHA-256 by path, of every file that a render reads. */
  files: z.record(relativePath, z.string().regex(/^[0-9a-f]{64}$/)),
});

const lock = z.strictObject({
  format: z.literal(LOCK_FORMAT),
  /** The first is the distribution, and the rest are its remote bases. */
  repositories: z.array(repository).min(1),
  /** The kustomization that is built as one. Without it, each overlay is an entry point of its own. */
  entry: relativePath.optional(),
  /** The overlays that the entry point is made of, in its order. One in a remote base has that base's folder in front. */
  example: z.array(relativePath),
  /** Overlays that `example` leaves out and a component can ask for. */
  optional: z.array(relativePath),
  /** Why an overlay could not be locked whole. Such an overlay is refused when it is used. */
  incomplete: z.record(z.string(), z.string()),
  /** By a component's id: why the library cannot make its usual changes to this release's objects. */
  unmatched: z.record(z.string(), z.string()).optional(),
  /** `all-in-one` installs only the components of its preset, though the release may have more. */
  presetOnly: z.literal(true).optional(),
  /** The remote bases of the user's own overlays. */
  overlays: z.array(repository).optional(),
  /** The digest of each image, by the full name under which it is pulled. */
  images: z.record(z.string(), z.string().regex(DIGEST)).optional(),
});

export type Repository = z.infer<typeof repository>;
export type Lock = z.infer<typeof lock>;

export function readLock(file: string): Lock {
  const fix = "Make a new one with `pulumi-kubeflow lock REF --out FILE`.";
  const text = readTextFile(file, "lock", MOST_MEGABYTES);
  let data: { format?: unknown } | null;
  try {
    data = JSON.parse(text);
  } catch {
    // The parser's message quotes the text, and the file that was named by mistake may hold a secret.
    throw new KubeflowError(`lock: cannot read ${file}: it is not JSON.`, fix);
  }
  if (typeof data?.format === "number" && data.format > LOCK_FORMAT) {
    throw new KubeflowError(
      `lock: ${file} has format ${data.format}, and this version reads up to ${LOCK_FORMAT}.`,
      "Upgrade pulumi-kubeflow.",
    );
  }
  // Format 1 has the same fields, and a stack that uses it must not gain a component that it never had.
  const result = lock.safeParse(data?.format === 1 ? { ...data, format: LOCK_FORMAT, presetOnly: true } : data);
  if (result.success) return withPaths(result.data, (path) => resolve(dirname(file), path));
  const [{ path, message }] = result.error.issues;
  throw new KubeflowError(`lock: ${file} is not a lock file (${formatPath(path) || "top level"}: ${message}).`, fix);
}

/** `folder` is where the lock will be kept. */
export function formatLock(content: Lock, folder = "."): string {
  const portable = withPaths(content, (path) => relative(folder, path).replaceAll(sep, "/") || ".");
  return `${JSON.stringify(portable, null, 1)}\n`;
}

function withPaths(content: Lock, change: (path: string) => string): Lock {
  const repositories = content.repositories.map((each) => (each.path ? { ...each, path: change(each.path) } : each));
  return { ...content, repositories };
}

export function labelOf({ name, ref, path }: Repository): string {
  return path ?? `${name}@${ref}`;
}

/** Where a repository's files are in a mirror, and in the folder that kustomize builds. */
export function folderOf({ name, commit }: Repository): string {
  return `${name}/${commit}`;
}
