import { type Chosen, isExisting, isSupplied, type SecretKeyArgs, type Supplied } from "../config/credentials";
import { KubeflowError } from "../errors";
import { idOf, type Manifest, placeholder } from "../manifest";

/** The Secret and key that hold a credential. The object itself is kept, because a patch may still rename it. */
export interface Home {
  readonly secret: Manifest;
  readonly key: string;
  /** The workload and claim that are initialised with it. A live value is reused only if one of these exists. */
  readonly server?: readonly Manifest[];
}

interface Generated extends Home {
  readonly name: string;
  readonly component: string;
  /** Each number has a value of its own, which is never taken from the cluster. */
  readonly rotation?: number;
  /** The path of the setting that could give or rotate it. */
  readonly setting: string;
}

export interface Token extends Generated {
  readonly type: "token";
  readonly length: number;
}

/** Binds two placeholders, `<name>.password` and `<name>.hash`. Its Secret holds the bcrypt hash. */
export interface Login extends Generated {
  readonly type: "login";
  readonly email: string;
  /** The placeholder of a password that the user chose. */
  readonly given?: string;
}

export type Credential = Token | Login;

/** A credential that pods read from somebody else's Secret, in place of the one that upstream ships. */
export interface Redirect extends Home {
  readonly to: SecretKeyArgs;
  readonly setting: string;
}

function removeSecretValue(secret: Manifest, key: string): void {
  for (const field of ["data", "stringData"].filter((each) => secret[each])) {
    delete secret[field][key];
    if (Object.keys(secret[field]).length === 0) delete secret[field];
  }
}

export function setSecretValue(secret: Manifest, key: string, value: string): void {
  if (secret.data?.[key] !== undefined) removeSecretValue(secret, key);
  secret.stringData = { ...secret.stringData, [key]: value };
}

/** Puts placeholders where upstream publishes credentials. The engine generates each once and keeps it in state. */
export class Credentials {
  readonly declared: Credential[] = [];
  readonly redirects: Redirect[] = [];

  static placeholderOf(component: string, name: string): string {
    return placeholder(`generated.${component}.${name}`);
  }

  /** Puts in a credential that the user gave at the path `setting`. */
  supply(home: Home, given: Supplied, setting: string): void {
    if (!isExisting(given)) return setSecretValue(home.secret, home.key, given);
    if (given.existingSecret.name === home.secret.metadata.name)
      throw new KubeflowError(
        `${setting}.existingSecret.name: the library writes ${idOf(home.secret)} itself. Give yours another name.`,
      );
    removeSecretValue(home.secret, home.key);
    this.redirects.push({ ...home, to: given.existingSecret, setting });
  }

  /** A generated value is hexadecimal, so that no connection string or shell script has to escape it. */
  generate(
    component: string,
    name: string,
    home: Home,
    chosen: Chosen | undefined,
    { length = 32, field = name } = {},
  ): void {
    const setting = `components.${component}.${field}`;
    if (isSupplied(chosen)) return this.supply(home, chosen, setting);
    // A fork that has dropped the server keeps the key of its own one in that Secret.
    if (home.server?.length === 0 && !chosen) return;
    if (home.server?.length === 0)
      throw new KubeflowError(`${setting}: this release installs no server that would take a new value. Remove it.`);
    const identity = { name: `generated.${component}.${name}`, component, rotation: chosen?.rotation };
    this.declared.push({ type: "token", ...identity, ...home, length, setting });
    setSecretValue(home.secret, home.key, Credentials.placeholderOf(component, name));
  }

  /** An existing Secret must hold the password's bcrypt hash. */
  login(component: string, email: string, home: Home, chosen: Chosen | undefined, setting: string): void {
    if (isExisting(chosen)) return this.supply(home, chosen, setting);
    const name = `generated.${component}.${home.key}`;
    // A fork may give several users one variable, and they then share its password.
    if (this.declared.some((each) => each.name === name)) return;
    const choice = typeof chosen === "string" ? { given: chosen } : { rotation: chosen?.rotation };
    this.declared.push({ type: "login", name, component, ...home, email, setting, ...choice });
    setSecretValue(home.secret, home.key, placeholder(`${name}.hash`));
  }
}
