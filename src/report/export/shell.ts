export const SCRIPT_MARK = "# Written by pulumi-kubeflow render --out.";
export const SCRIPT_HEAD = `#!/bin/sh\n${SCRIPT_MARK}`;
/** The field manager as which the waves are applied. */
export const MANAGER = "pulumi-kubeflow";

export function quote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
