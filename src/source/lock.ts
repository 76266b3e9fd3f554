import { z } from "zod";
import { readTextFile } from "../config/text-file";
import { KubeflowError } from "../errors";
import { formatPath } from "../manifest";

const MOST_MEGABYTES = 10;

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
  /** SHA-256 by path, of every file that a render reads. */
  files: z.record(relativePath, z.string().regex(/^[0-9a-f]{64}$/)),
});

const lock = z.strictObject({
  format: z.literal(1),
  /** The first is the distribution, and the rest are its remote bases. */
  repositories: z.array(repository).min(1),
  /** The overlays that the distribution's `example` lists, in its order. */
  example: z.array(relativePath),
  /** Overlays that `example` leaves out and a component can ask for. */
  optional: z.array(relativePath),
  /** Why an overlay could not be locked whole. Such an overlay is refused when it is used. */
  incomplete: z.record(z.string(), z.string()),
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
  if (typeof data?.format === "number" && data.format > 1) {
    throw new KubeflowError(
      `lock: ${file} has format ${data.format}, and this version reads 1.`,
      "Upgrade pulumi-kubeflow.",
    );
  }
  const result = lock.safeParse(data);
  if (result.success) return result.data;
  const [{ path, message }] = result.error.issues;
  throw new KubeflowError(`lock: ${file} is not a lock file (${formatPath(path) || "top level"}: ${message}).`, fix);
}

export function formatLock(content: Lock): string {
  return `${JSON.stringify(content, null, 1)}\n`;
}
