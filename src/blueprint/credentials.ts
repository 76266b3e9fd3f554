import { type Manifest, placeholder } from "../manifest";

/** The Secret and key that hold a credential. The object itself is kept, because a patch may still rename it. */
export interface Home {
  readonly secret: Manifest;
  readonly key: string;
  /** The workload and claim that are initialised with it. A live value is reused only if one of these exists. */
  readonly server?: readonly Manifest[];
}

export interface Token extends Home {
  readonly type: "token";
  readonly name: string;
  readonly component: string;
  readonly length: number;
}

/** Binds two placeholders, `<name>.password` and `<name>.hash`. Its Secret holds the bcrypt hash. */
export interface Login extends Home {
  readonly type: "login";
  readonly name: string;
  readonly component: string;
  readonly email: string;
  /** The placeholder of a password that the user chose. */
  readonly given?: string;
}

export type Credential = Token | Login;

export function setSecretValue(secret: Manifest, key: string, value: string): void {
  delete secret.data?.[key];
  if (secret.data && Object.keys(secret.data).length === 0) delete secret.data;
  secret.stringData = { ...secret.stringData, [key]: value };
}

/** Puts placeholders where upstream publishes credentials. The engine generates each once and keeps it in state. */
export class Credentials {
  readonly declared: Credential[] = [];

  static placeholderOf(component: string, name: string): string {
    return placeholder(`generated.${component}.${name}`);
  }

  /** The value is hexadecimal, so that no connection string or shell script has to escape it. */
  generate(component: string, name: string, home: Home, length = 32): void {
    this.declared.push({ type: "token", name: `generated.${component}.${name}`, component, ...home, length });
    setSecretValue(home.secret, home.key, Credentials.placeholderOf(component, name));
  }

  login(component: string, email: string, { secret, key }: Home, given: string | undefined): void {
    const name = `generated.${component}.${key}`;
    // A fork may give several users one variable, and they then share its password.
    if (this.declared.some((each) => each.name === name)) return;
    this.declared.push({ type: "login", name, component, secret, key, email, given });
    setSecretValue(secret, key, placeholder(`${name}.hash`));
  }
}
