import { z } from "zod";
import type { Upstream } from "../../blueprint/upstream";
import { choose, data } from "../../config/fields";
import { KubeflowError, suggest } from "../../errors";
import { checkManifest, type Manifest } from "../../manifest";

const word = z.enum(["all", "none"], { error: 'must be "all", "none", or a list of runtimes.' });
const list = z.array(choose((value) => (typeof value === "string" ? z.string() : data)));
export const runtimeChoice = choose((value) => (Array.isArray(value) ? list : word));

/** What a component's runtimes are. */
export interface RuntimeKind {
  /** The path of the setting that chooses among them. */
  readonly setting: string;
  readonly className: string;
  /** The namespaced kind. The other one has `Cluster` before it. */
  readonly kind: string;
}

/** Those of `shipped` that the user names, and the user's own. */
export function chooseRuntimes(
  shipped: Manifest[],
  chosen: z.output<typeof runtimeChoice>,
  { setting, className, kind }: RuntimeKind,
  upstream: Upstream,
): Manifest[] {
  if (typeof chosen === "string") return chosen === "all" ? shipped : [];
  const names = shipped.map(({ metadata }) => metadata.name);
  return chosen.map((runtime, at) => {
    const path = `${setting}[${at}]`;
    if (typeof runtime === "string") {
      if (names.includes(runtime)) return shipped[names.indexOf(runtime)];
      throw new KubeflowError(`${path}: this ${className} has no runtime "${runtime}". ${suggest(runtime, names)}`);
    }
    const object = checkManifest({ apiVersion: shipped[0]?.apiVersion, kind: `Cluster${kind}`, ...runtime }, path);
    if ([kind, `Cluster${kind}`].includes(object.kind)) return upstream.adopt({ object, where: () => path });
    throw new KubeflowError(`${path}.kind: must be Cluster${kind} or ${kind}.`, "Put other objects under `overlays`.");
  });
}
