import { type Blueprint, ownObjects, ownSteps } from "../blueprint/blueprint";
import { type Binding, isStructural } from "../config/check";
import { isCrd, keyOf, type Loose, type Manifest, type Path } from "../manifest";
import { credentialsIn, type Found, Redactor, replaced } from "../redaction";

interface Configured {
  readonly blueprint: Blueprint;
  readonly bindings: ReadonlyMap<string, Binding>;
}

/** The settings, and the objects that the user wrote or changed. */
function writtenIn(blueprint: Blueprint): unknown[] {
  const authored = ownSteps(blueprint).filter(
    ({ object, isUsers }) => !isCrd(object) && (isUsers || (object.kind === "Secret" && blueprint.isAuthored(object))),
  );
  return [blueprint.common, blueprint.enabled, ...authored.map(({ object }) => object)];
}

function givenIn(bindings: Configured["bindings"]): unknown[] {
  return [...bindings.values()].filter(({ secret }) => secret).map(({ value }) => value);
}

/** Tells the redactor of a run's messages every credential that its configuration holds as plain text. */
export function teach(redactor: Redactor, { blueprint, bindings }: Configured): void {
  const written: Loose[] = writtenIn(blueprint);
  redactor.add(...givenIn(bindings)).learn(written);
  redactor.addSecrets(written.filter(({ kind }) => kind === "Secret"));
}

/**
 * The credentials that a configuration's objects hold outside a Secret's data, such as a token in a PodDefault's `env`. A
 * password that could be a word is not looked for in other places, since `kubeflow` would then be one in every object.
 */
export class PlainCredentials {
  private readonly redactor: Redactor;
  private readonly inSettings: ReadonlySet<string>;
  private readonly usersOwn: ReadonlySet<string>;
  private readonly authored: ReadonlySet<string>;

  constructor({ blueprint, bindings }: Configured) {
    this.redactor = new Redactor().addDistinct(givenIn(bindings)).learn(writtenIn(blueprint));
    this.inSettings = new Set(credentialsIn([blueprint.common, blueprint.enabled]));
    this.usersOwn = new Set(ownSteps(blueprint).flatMap(({ object, isUsers }) => (isUsers ? keyOf(object) : [])));
    this.authored = new Set(ownObjects(blueprint).filter(blueprint.isAuthored).map(keyOf));
  }

  pathsIn(object: Manifest): Path[] {
    const paths: Path[] = [];
    this.map(object, ({ path }) => paths.push(path));
    return paths;
  }

  /** A copy with `mark` in the place of each. */
  without(object: Manifest, mark: string): Manifest {
    return this.map(object, ({ text, spans }) => replaced(text, spans, mark));
  }

  private map(object: Manifest, change: (found: Found) => unknown): Manifest {
    if (isCrd(object)) return object;
    const isOwn = this.usersOwn.has(keyOf(object));
    const isEdited = this.authored.has(keyOf(object));
    return this.redactor.map(object, ({ text, path, spans: all }) => {
      if (isStructural(path) || (object.kind === "Secret" && path[0] !== "metadata")) return text;
      // What the platform ships may only look like a credential, above all in the scripts of an object that a patch has touched.
      const isShipped = !isOwn && (!isEdited || text.includes("\n"));
      const spans = isShipped ? all.filter((span) => this.inSettings.has(text.slice(...span))) : all;
      return spans.length > 0 ? change({ text, path, spans }) : text;
    });
  }
}
