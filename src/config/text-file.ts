import { readFileSync, statSync } from "node:fs";
import { KubeflowError, messageOf } from "../errors";

/** Reads a user's file as UTF-8. `setting` is the flag or the path of the setting that names it. */
export function readTextFile(file: string, setting: string, mostMegabytes: number): string {
  const most = mostMegabytes * 1024 * 1024;
  let bytes: Buffer | undefined;
  try {
    bytes = statSync(file).size > most ? undefined : readFileSync(file);
  } catch (error) {
    throw new KubeflowError(`${setting}: cannot read ${file}: ${messageOf(error)}`);
  }
  if (!bytes || bytes.length > most)
    throw new KubeflowError(
      `${setting}: ${file} is over ${mostMegabytes} MB, which is the limit.`,
      "Check that it is the file that you meant.",
    );
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new KubeflowError(`${setting}: ${file} is not UTF-8 text.`, "Save it as UTF-8.");
  }
}
