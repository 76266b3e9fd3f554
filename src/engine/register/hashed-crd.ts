import { createRequire } from "node:module";
import { join, relative, sep } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { fill, type Manifest, sha256 } from "../../manifest";
import { HASHED_CRD } from "../names";
import { settingsOf } from "./provider-copy";
import { dynamicProviderInputs } from "../sdk-internals";
import { pack, versionsOf } from "../crds/record";

const EXPORTED = "pulumi-kubeflow/crd-provider";
/** The path holds from `src` and from `dist`, and only the compiled provider can be run. */
const COMPILED = join(__dirname, "../../../dist/engine/crds/provider.js");

/** The Kubernetes provider compares these with its own when it takes a CRD over, and replaces it if they differ. */
const IDENTITY = ["kubeconfig", "context", "cluster", "clusterIdentifier"];
const READ_BY_PROVIDER = ["kubeconfig", "context", "cluster", "deleteUnreachable", "skipUpdateUnreachable"];

function isFoundByName(): boolean {
  try {
    return createRequire(join(process.cwd(), "package.json")).resolve(EXPORTED) === COMPILED;
  } catch {
    return false;
  }
}

/**
 * The code that Pulumi stores with each CRD, and runs in the project's folder to load the provider. It holds no
 * absolute path, so a destroy works from any checkout. A relative path is used if the project has this package only as
 * a dependency of another.
 */
export function loaderCode(): string {
  const load = `const load = require("module").createRequire(process.cwd() + "/package.json");`;
  if (isFoundByName()) return `${load} module.exports = load("${EXPORTED}");`;
  const path = JSON.stringify(`./${relative(process.cwd(), COMPILED).replaceAll(sep, "/")}`);
  return `${load} module.exports = load(require("fs").existsSync(${path}) ? ${path} : "${EXPORTED}");`;
}

/** Holds the Kubernetes provider's address and credentials once, for all of an installation's CRDs. */
export class CrdProviderResource extends pulumi.ProviderResource {
  constructor(
    name: string,
    kubernetes: pulumi.ProviderResource | undefined,
    timeoutSeconds: number,
    parent: pulumi.Resource,
  ) {
    const settings = settingsOf(kubernetes);
    const valueOf = async (key: string): Promise<unknown> => {
      const value = await Promise.resolve(settings[key]);
      return key === "kubeconfig" && value !== undefined ? pulumi.secret(value) : value;
    };
    // A dynamic provider can read only keys that have a namespace.
    const inputs = Object.fromEntries([
      ...IDENTITY.map((key) => [key, valueOf(key)]),
      ...READ_BY_PROVIDER.map((key) => [`kubernetes:${key}`, valueOf(key)]),
      ["kubeflow:timeoutSeconds", String(timeoutSeconds)],
    ]);
    super("pulumi-nodejs", name, inputs, { parent, protect: false });
  }
}

/** A CRD of which the state holds the name, the versions and a hash. */
export class HashedCrd extends pulumi.CustomResource {
  constructor(
    name: string,
    { apiVersion, kind, metadata, spec }: Manifest,
    kubernetesProvider: pulumi.Input<string>,
    opts: pulumi.CustomResourceOptions,
  ) {
    const json = String(fill(JSON.stringify(spec)));
    const inputs = {
      ...{ apiVersion, kind, metadata, kubernetesProvider },
      versions: versionsOf({ apiVersion, kind, metadata, spec }),
      hash: sha256(json),
      // A preview writes nothing, and would show the body if the provider's settings were unknown.
      spec: pulumi.runtime.isDryRun() ? undefined : pack(json),
      ...dynamicProviderInputs(loaderCode()),
    };
    // Only `pulumi up --replace` replaces a CRD. Old and new have the same name, so a delete after the create would
    // delete the new one.
    super(HASHED_CRD, name, inputs, { ...opts, deleteBeforeReplace: true });
  }
}
