import { setFlagsFromString } from "node:v8";

const FLAG = "--heap-growing-percent";

/**
 * Registering a platform leaves much garbage, and on a machine with memory to spare V8 lets the heap grow to four times
 * what is in use before it collects any. A value that the user gave to Node is kept.
 */
export function collectGarbageSooner(): void {
  if (!process.execArgv.some((flag) => flag.replaceAll("_", "-").startsWith(FLAG))) setFlagsFromString(`${FLAG}=25`);
}
