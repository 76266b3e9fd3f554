import type { Manifest } from "../manifest/manifest";
import { placeholder } from "../manifest/placeholder";

/** Where a cluster already holds a credential. The object is read late, as patches may still rename it. */
export interface Home {
  readonly secret: Manifest;
  readonly key: string;
  /** The workload and the claim that are set up with it. While neither exists, the Secret's value is another server's. */
  readonly server?: readonly Manifest[];
}

export interface Token extends Home {
  readonly type: "token";
  readonly name: string;
  readonly component: string;
  readonly length: number;
}

/** Binds two placeholders, `<name>.password` and `<name>.hash`. Its home holds the bcrypt hash. */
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

  /** Hexadecimal, so that no connection string or shell script has to escape it. */
  generate(component: string, name: string, { secret, key, server }: Home, length = 32): void {
    this.declared.push({
      type: "token",
      name: `generated.${component}.${name}`,
      component,
      secret,
      key,
      server,
      length,
    });
    setSecretValue(secret, key, Credentials.placeholderOf(component, name));
  }

  login(component: string, email: string, { secret, key }: Home, given: string | undefined): void {
    const name = `generated.${component}.${key}`;
    // A fork may give several users one variable, and they then share its password.
    if (this.declared.some((each) => each.name === name)) return;
    this.declared.push({ type: "login", name, component, secret, key, email, given });
    setSecretValue(secret, key, placeholder(`${name}.hash`));
  }
}
