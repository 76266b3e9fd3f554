import { existsSync, realpathSync, statSync } from "node:fs";
import { resolve, sep } from "node:path";
import { ROOT } from "./shell";

/** The folder of programs that the user has built for the sandbox, each named after the image whose place it takes. */
export function suppliedFolder(): string | undefined {
  const given = process.env.KUBEFLOW_SANDBOX_PROGRAMS;
  if (!given) return undefined;
  const folder = resolve(process.env.INIT_CWD ?? ".", given);
  if (!existsSync(folder) || !statSync(folder).isDirectory())
    throw new Error(`KUBEFLOW_SANDBOX_PROGRAMS: ${folder} is not a folder. Name one, or unset it.`);
  const real = realpathSync(folder);
  if ((real + sep).startsWith(realpathSync(ROOT) + sep))
    throw new Error(
      `KUBEFLOW_SANDBOX_PROGRAMS: ${folder} is in the repository, which must not hold them. Move it out.`,
    );
  return real;
}
