import type { Manifest } from "./manifest";

export interface Sourced {
  readonly object: Manifest;
  /** The file and line that it came from. A function, because finding them is slow and only an error needs them. */
  readonly where: () => string;
}
